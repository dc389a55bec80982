// Package anthropic talks to Claude through Anthropic's SDK.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/weir/weir/model"
)

const provider, keyName = "anthropic", "ANTHROPIC_API_KEY"

// Model is a Claude model.
type Model struct {
	options  model.Options
	messages sdk.MessageService
}

// New makes a model. It reads no stored login or profile: only the key.
func New(options model.Options) (*Model, error) {
	options, err := options.Require(provider, keyName)
	if err != nil {
		return nil, err
	}
	settings := []option.RequestOption{option.WithEnvironmentProduction(), option.WithAPIKey(options.APIKey)}
	if options.URL != "" {
		settings = append(settings, option.WithBaseURL(options.URL))
	}
	return &Model{options, sdk.NewMessageService(settings...)}, nil
}

// Generate implements model.Model.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	limited, cancel := m.options.Limit(ctx)
	defer cancel()
	message, err := m.stream(limited, req)
	if err != nil {
		failure := model.Failure{Provider: provider, Cause: err, Key: m.options.APIKey, KeyName: keyName}
		if refused, ok := errors.AsType[*sdk.Error](err); ok {
			failure.Status, failure.Detail = refused.StatusCode, refused.RawJSON()
		}
		return model.Reply{}, failure.Err(ctx)
	}
	return reply(message), nil
}

func (m *Model) stream(ctx context.Context, req model.Request) (message sdk.Message, err error) {
	stream := m.messages.NewStreaming(ctx, m.params(req))
	defer func() { _ = stream.Close() }()
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return message, err
		}
		req.Emit(event.Delta.Text)
	}
	if stream.Err() == nil && message.StopReason == "" {
		return message, io.ErrUnexpectedEOF
	}
	return message, stream.Err()
}

func (m *Model) params(req model.Request) sdk.MessageNewParams {
	// Two cache marks: after what all questions share, and at the end of this conversation.
	cache := sdk.NewCacheControlEphemeralParam()
	params := sdk.MessageNewParams{Model: m.options.Name, MaxTokens: int64(m.options.Tokens(req)), CacheControl: cache}
	if req.System != "" {
		params.System = append(params.System, sdk.TextBlockParam{Text: req.System, CacheControl: cache})
	}
	if req.Context != "" {
		params.System = append(params.System, sdk.TextBlockParam{Text: req.Context})
	}
	for _, t := range req.Tools {
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: t.Name, Description: sdk.String(t.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](t.Schema),
		}})
	}
	if req.NoCalls && len(req.Tools) > 0 {
		params.ToolChoice.OfNone = &sdk.ToolChoiceNoneParam{}
	}
	for _, message := range req.Messages {
		params.Messages = append(params.Messages, messageParam(message))
	}
	return params
}

func messageParam(m model.Message) sdk.MessageParam {
	if own := m.Own(provider); own != nil {
		return param.Override[sdk.MessageParam](own)
	}
	var blocks []sdk.ContentBlockParamUnion
	for _, r := range m.Results {
		blocks = append(blocks, sdk.NewToolResultBlock(r.CallID, r.Text, r.IsError))
	}
	// The API refuses an empty message, and an empty block.
	if m.Text != "" || len(m.Results)+len(m.Calls) == 0 {
		blocks = append(blocks, sdk.NewTextBlock(cmp.Or(m.Text, "(nothing)")))
	}
	for _, c := range m.Calls {
		blocks = append(blocks, sdk.NewToolUseBlock(c.ID, c.Object(), c.Name))
	}
	if m.Role == model.Assistant {
		return sdk.NewAssistantMessage(blocks...)
	}
	return sdk.NewUserMessage(blocks...)
}

func reply(message sdk.Message) model.Reply {
	var out model.Message
	for _, block := range message.Content {
		out.Text += block.Text
		if block.Type == "tool_use" {
			out.Calls = append(out.Calls, model.NewCall(block.ID, block.Name, string(block.Input)))
		}
	}
	if data, err := json.Marshal(message.ToParam()); err == nil && len(message.Content) > 0 {
		out.Opaque = &model.Opaque{Provider: provider, Data: data}
	}
	stop := model.Done
	switch string(message.StopReason) {
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		stop = model.Truncated
	case "refusal":
		stop = model.Refused
	}
	u := message.Usage
	return model.NewReply(out, stop, model.Usage{
		InputTokens:  int(u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens),
		CachedTokens: int(u.CacheReadInputTokens), OutputTokens: int(u.OutputTokens),
	})
}
