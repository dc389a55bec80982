// Package openai talks to OpenAI's Responses API through its SDK.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	// Not the SDK's root package, which registers every other API at start-up.
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/weir/weir/model"
)

const provider, keyName = "openai", "OPENAI_API_KEY"

// Model is an OpenAI model.
type Model struct {
	options model.Options
	service responses.ResponseService
}

// New makes a model.
func New(options model.Options) (*Model, error) {
	options, err := options.Require(provider, keyName)
	if err != nil {
		return nil, err
	}
	settings := []option.RequestOption{option.WithEnvironmentProduction(), option.WithAPIKey(options.APIKey)}
	if options.URL != "" {
		settings = append(settings, option.WithBaseURL(options.URL))
	}
	return &Model{options, responses.NewResponseService(settings...)}, nil
}

// Generate implements model.Model.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	limited, cancel := m.options.Limit(ctx)
	defer cancel()
	response, err := m.stream(limited, req)
	if err != nil {
		failure := model.Failure{Provider: provider, Cause: err, Key: m.options.APIKey, KeyName: keyName}
		if refused, ok := errors.AsType[*responses.Error](err); ok {
			failure.Status, failure.Detail = refused.StatusCode, refused.RawJSON()
		}
		return model.Reply{}, failure.Err(ctx)
	}
	return reply(response), nil
}

func (m *Model) stream(ctx context.Context, req model.Request) (*responses.Response, error) {
	stream := m.service.NewStreaming(ctx, m.params(req))
	defer func() { _ = stream.Close() }()
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta":
			req.Emit(event.Delta)
		case "response.completed", "response.incomplete":
			return &event.Response, nil
		case "response.failed":
			return nil, errors.New(event.Response.Error.Message)
		case "error":
			return nil, errors.New(event.Message)
		}
	}
	if err := stream.Err(); err != nil {
		return nil, err
	}
	return nil, io.ErrUnexpectedEOF
}

type item = responses.ResponseInputItemUnionParam

func (m *Model) params(req model.Request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model: m.options.Name, Instructions: param.NewOpt(req.Prompt()), MaxOutputTokens: param.NewOpt(int64(m.options.Tokens(req))),
		// OpenAI keeps every response unless told not to. Reasoning then travels with the conversation.
		Store: param.NewOpt(false), Include: []responses.ResponseIncludable{"reasoning.encrypted_content"},
	}
	if m.options.Temperature != nil {
		params.Temperature = param.NewOpt(*m.options.Temperature)
	}
	for _, t := range req.Tools {
		tool := &responses.FunctionToolParam{Name: t.Name, Description: param.NewOpt(t.Description), Strict: param.NewOpt(false)}
		tool.SetExtraFields(map[string]any{"parameters": t.Schema})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: tool})
	}
	if req.NoCalls && len(req.Tools) > 0 {
		params.ToolChoice.OfToolChoiceMode = param.NewOpt(responses.ToolChoiceOptionsNone)
	}
	for _, message := range req.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, items(message)...)
	}
	return params
}

func items(m model.Message) (out []item) {
	var own []json.RawMessage
	if json.Unmarshal(m.Own(provider), &own) == nil {
		for _, raw := range own {
			out = append(out, param.Override[item](raw))
		}
		return out
	}
	for _, r := range m.Results {
		output := responses.ResponseInputItemParamOfFunctionCallOutput(r.Text)
		output.OfFunctionCallOutput.CallID = param.NewOpt(r.CallID)
		out = append(out, output)
	}
	if m.Text != "" {
		out = append(out, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRole(m.Role)))
	}
	for _, c := range m.Calls {
		out = append(out, responses.ResponseInputItemParamOfFunctionCall(string(c.Args), c.ID, c.Name))
	}
	return out
}

func reply(response *responses.Response) model.Reply {
	out := model.Message{Opaque: &model.Opaque{Provider: provider, Data: json.RawMessage(response.JSON.Output.Raw())}}
	stop := model.Done
	if response.Status == "incomplete" {
		stop = model.Truncated
	}
	if response.IncompleteDetails.Reason == "content_filter" {
		stop = model.Refused
	}
	for _, part := range response.Output {
		switch part.Type {
		case "function_call":
			call := part.AsFunctionCall()
			out.Calls = append(out.Calls, model.NewCall(call.CallID, call.Name, call.Arguments))
		case "message":
			for _, content := range part.Content {
				out.Text += content.Text + content.Refusal
				if content.Type == "refusal" {
					stop = model.Refused
				}
			}
		}
	}
	u := response.Usage
	return model.NewReply(out, stop, model.Usage{
		InputTokens: int(u.InputTokens), CachedTokens: int(u.InputTokensDetails.CachedTokens), OutputTokens: int(u.OutputTokens),
	})
}
