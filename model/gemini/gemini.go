// Package gemini talks to the Gemini API through Google's SDK.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"google.golang.org/genai"

	"github.com/weir/weir/model"
)

const provider, keyName = "gemini", "GEMINI_API_KEY"

// madeID starts the ids that Weir gives to calls that came without one. They are not sent back.
const madeID = "weir_"

// Model is a Gemini model.
type Model struct {
	options model.Options
	client  *genai.Client
}

// New makes a model.
func New(ctx context.Context, options model.Options) (*Model, error) {
	options, err := options.Require(provider, keyName)
	if err != nil {
		return nil, err
	}
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		APIKey: options.APIKey, Backend: genai.BackendGeminiAPI,
		HTTPOptions: genai.HTTPOptions{
			BaseURL:      options.URL,
			RetryOptions: &genai.HTTPRetryOptions{Attempts: new(int32(3)), InitialDelay: new(0.5), Jitter: new(0.25)},
		},
	})
	return &Model{options, client}, err
}

// Generate implements model.Model.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	limited, cancel := m.options.Limit(ctx)
	defer cancel()
	reply, err := m.stream(limited, req)
	if err != nil {
		failure := model.Failure{Provider: provider, Cause: err, Key: m.options.APIKey, KeyName: keyName}
		if refused, ok := errors.AsType[genai.APIError](err); ok {
			failure.Status, failure.Detail = refused.Code, refused.Message
			if strings.Contains(refused.Message, "API key") { // a wrong key is a 400 here
				failure.Status = http.StatusUnauthorized
			}
		}
		return model.Reply{}, failure.Err(ctx)
	}
	return reply, nil
}

func (m *Model) stream(ctx context.Context, req model.Request) (model.Reply, error) {
	content := &genai.Content{Role: genai.RoleModel}
	var finish genai.FinishReason
	var usage model.Usage
	for chunk, err := range m.client.Models.GenerateContentStream(ctx, m.options.Name, contents(req.Messages), m.config(req)) {
		if err != nil {
			return model.Reply{}, err
		}
		if u := chunk.UsageMetadata; u != nil {
			usage = model.Usage{
				InputTokens: int(u.PromptTokenCount), CachedTokens: int(u.CachedContentTokenCount),
				OutputTokens: int(u.CandidatesTokenCount + u.ThoughtsTokenCount),
			}
		}
		if chunk.PromptFeedback != nil && chunk.PromptFeedback.BlockReason != "" {
			finish = genai.FinishReasonSafety
		}
		for _, candidate := range chunk.Candidates {
			finish = cmp.Or(candidate.FinishReason, finish)
			if candidate.Content != nil {
				content.Parts = append(content.Parts, candidate.Content.Parts...)
				req.Emit(text(candidate.Content))
			}
		}
	}
	stop, err := stopReason(finish)
	if err != nil {
		return model.Reply{}, err
	}
	return model.NewReply(message(content, len(req.Messages)), stop, usage), nil
}

func stopReason(finish genai.FinishReason) (model.Stop, error) {
	switch string(finish) {
	case "":
		return "", io.ErrUnexpectedEOF
	case "STOP":
		return model.Done, nil
	case "SAFETY", "SPII", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "LANGUAGE":
		return model.Refused, nil
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "MISSING_THOUGHT_SIGNATURE":
		return "", errors.New(string(finish))
	}
	return model.Truncated, nil // MAX_TOKENS, or a reason that is newer than this code
}

func text(content *genai.Content) string {
	var b strings.Builder
	for _, part := range content.Parts {
		if !part.Thought {
			b.WriteString(part.Text)
		}
	}
	return b.String()
}

func message(content *genai.Content, turn int) model.Message {
	out := model.Message{Text: text(content)}
	for _, part := range content.Parts {
		if call := part.FunctionCall; call != nil {
			var args []byte
			if call.Args != nil {
				args, _ = json.Marshal(call.Args) // it was decoded from JSON
			}
			id := cmp.Or(call.ID, fmt.Sprintf("%s%d_%d", madeID, turn, len(out.Calls)))
			out.Calls = append(out.Calls, model.NewCall(id, call.Name, string(args)))
		}
	}
	if data, err := json.Marshal(content); err == nil && len(content.Parts) > 0 {
		out.Opaque = &model.Opaque{Provider: provider, Data: data}
	}
	return out
}

func (m *Model) config(req model.Request) *genai.GenerateContentConfig {
	config := &genai.GenerateContentConfig{MaxOutputTokens: int32(m.options.Tokens(req))}
	if prompt := req.Prompt(); prompt != "" {
		config.SystemInstruction = genai.NewContentFromText(prompt, genai.RoleUser)
	}
	if m.options.Temperature != nil {
		config.Temperature = new(float32(*m.options.Temperature))
	}
	if req.Constraint != nil && req.Constraint.Schema != nil {
		config.ResponseMIMEType = "application/json"
	}
	if len(req.Tools) == 0 {
		return config
	}
	tool := &genai.Tool{}
	for _, t := range req.Tools {
		tool.FunctionDeclarations = append(tool.FunctionDeclarations,
			&genai.FunctionDeclaration{Name: t.Name, Description: t.Description, ParametersJsonSchema: t.Schema})
	}
	config.Tools = []*genai.Tool{tool}
	if req.NoCalls {
		config.ToolConfig = &genai.ToolConfig{FunctionCallingConfig: &genai.FunctionCallingConfig{Mode: genai.FunctionCallingConfigModeNone}}
	}
	return config
}

func contents(messages []model.Message) []*genai.Content {
	out := make([]*genai.Content, len(messages))
	for i, m := range messages {
		if json.Unmarshal(m.Own(provider), &out[i]) != nil {
			out[i] = content(m)
		}
	}
	return out
}

func content(m model.Message) *genai.Content {
	out := &genai.Content{Role: genai.RoleUser}
	if m.Role == model.Assistant {
		out.Role = genai.RoleModel
	}
	for _, r := range m.Results {
		key := "output"
		if r.IsError {
			key = "error"
		}
		part := genai.NewPartFromFunctionResponse(r.Name, map[string]any{key: r.Text})
		if !strings.HasPrefix(r.CallID, madeID) {
			part.FunctionResponse.ID = r.CallID
		}
		out.Parts = append(out.Parts, part)
	}
	if m.Text != "" || len(m.Results)+len(m.Calls) == 0 {
		out.Parts = append(out.Parts, genai.NewPartFromText(cmp.Or(m.Text, "(nothing)")))
	}
	for _, c := range m.Calls {
		var args map[string]any
		_ = json.Unmarshal(c.Object(), &args)
		out.Parts = append(out.Parts, genai.NewPartFromFunctionCall(c.Name, args))
	}
	return out
}
