package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/analyst"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

const maxQuestion = 16 << 10

func (s *Server) ask(c *call) error {
	var body struct {
		Question     string `json:"question"`
		Conversation string `json:"conversation"`
		Wait         bool   `json:"wait"`
	}
	if err := c.read(&body); err != nil {
		return err
	}
	run := &store.Run{Question: strings.TrimSpace(body.Question), Conversation: body.Conversation}
	switch {
	case run.Question == "":
		return core.Errorf(core.InvalidRequest, "the question is empty").Hintf(`write {"question":"..."}`)
	case len(run.Question) > maxQuestion:
		return core.Errorf(core.TooLarge, "the question is longer than %d bytes", maxQuestion)
	case !isName(run.Conversation):
		return core.Errorf(store.NotFound, "there is no such conversation")
	case c.site.Model == nil:
		return core.Errorf(noModel, "this server has no model, so it takes queries but no questions").Hintf("the operator can set model or pass --model, and give it its key")
	}
	if err := s.audit.Err(); err != nil {
		return err
	}
	history, err := s.history(c, run.Conversation)
	if err != nil {
		return err
	}
	if err := s.runner.start(c.r.Context(), c.site, c.caller, run, history); err != nil {
		s.recordAsk(c.caller, "", run.Question, core.AsError(err))
		return err
	}
	c.Header().Set("Location", "/v1/runs/"+run.ID)
	if !body.Wait {
		return c.reply(http.StatusAccepted, show(run, ""))
	}
	shown, err := s.follow(c, run.ID, nil)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, shown)
}

// history is the turns of a conversation that ended in an answer which the caller may still see.
func (s *Server) history(c *call, conversation string) (history analyst.History, err error) {
	if conversation == "" {
		return nil, nil
	}
	runs, err := s.Store.Runs(c.r.Context(), c.caller.ID, conversation)
	for _, run := range runs {
		var answer analyst.Answer
		if c.site.withheld(c.caller, run) == "" && json.Unmarshal(run.Result, &answer) == nil && answer.Error == nil {
			history = append(history, analyst.Turn{Question: run.Question, Answer: &answer})
		}
	}
	return history, err
}

// withheld is why a caller may not see a run's steps and answer, or empty if they may.
func (site *site) withheld(caller weir.Caller, run *store.Run) string {
	switch {
	case run.Expired || time.Since(run.Created) > site.limits.Retention:
		return "expired"
	case !site.covers(caller, run.Access):
		return "access_changed"
	}
	return ""
}

// show is a run as the API gives it: the stored answer's fields, and its own.
func show(run *store.Run, withheld string) map[string]any {
	shown := map[string]any{}
	if withheld != "" {
		shown["withheld"] = withheld
	} else {
		var answer map[string]json.RawMessage
		_ = json.Unmarshal(run.Result, &answer) // there is none until the run ends
		for name, value := range answer {
			shown[name] = value
		}
	}
	shown["id"], shown["conversation"], shown["question"] = run.ID, run.Conversation, run.Question
	shown["status"], shown["created_at"] = run.Status, run.Created
	if !run.Finished.IsZero() {
		shown["finished_at"] = run.Finished
	}
	if run.Status == store.Interrupted {
		shown["error"] = errInterrupted
	}
	return shown
}

// readRun reads a run, and gives the channel that tells of its next change if it is live here.
func (s *Server) readRun(ctx context.Context, owner, id string) (*store.Run, <-chan struct{}, error) {
	changed, unsaved := s.runner.watch(id) // before the read, so that no change falls between
	run, err := s.Store.Run(ctx, owner, id)
	switch {
	case err != nil:
		return nil, nil, err
	case changed == nil || !run.Finished.IsZero():
	case unsaved != nil:
		run.Status = string(analyst.Failed)
		run.Result, _ = json.Marshal(failedAnswer(unsaved)) // plain fields
	default:
		run.Status = store.Running // even if its lease could not be renewed
	}
	return run, changed, nil
}

func (s *Server) getRun(c *call) error {
	run, _, err := s.readRun(c.r.Context(), c.caller.ID, c.r.PathValue("id"))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, show(run, c.site.withheld(c.caller, run)))
}

// How often a follower looks at a run that nothing announces: another server's, or a quiet one.
const (
	pollRemote = 500 * time.Millisecond
	pollLocal  = 15 * time.Second
)

// follow waits for a run to end, and gives it as it is shown. Whenever the run
// may have changed it calls look, if that is not nil, saying whether steps may be shown.
func (s *Server) follow(c *call, id string, look func(visible bool) error) (map[string]any, error) {
	c.freeSlot()
	ctx, site, caller := c.r.Context(), c.site, c.caller
	lane, err := site.followers.acquire(ctx, caller.ID)
	if err != nil {
		return nil, err
	}
	defer site.followers.release(lane)
	for {
		c.writeBy(time.Now().Add(time.Minute)) // the store's time, and the wait below
		if now := s.site.Load(); now != site {
			// What is shown from here on follows the new configuration.
			if caller, err = s.identify(now, c.r); err != nil {
				return nil, err
			}
			site = now
		}
		run, changed, err := s.readRun(ctx, caller.ID, id)
		if err != nil {
			return nil, err
		}
		withheld := site.withheld(caller, run)
		if look != nil {
			if err := look(withheld == ""); err != nil {
				return nil, err
			}
		}
		if run.Status != store.Running {
			return show(run, withheld), nil
		}
		poll := pollLocal
		if changed == nil {
			if poll = pollRemote; s.isStopping() {
				return nil, errStopping
			}
		}
		select {
		case <-changed:
		case <-time.After(poll):
		case <-ctx.Done():
			return nil, errCanceled
		}
	}
}

func (s *Server) runEvents(c *call) error {
	id := c.r.PathValue("id")
	last, _ := strconv.ParseUint(c.r.Header.Get("Last-Event-ID"), 10, 31)
	after := int(last)
	shown, err := s.follow(c, id, func(visible bool) (err error) {
		var steps []store.Step
		if visible {
			if steps, err = s.Store.Steps(c.r.Context(), id, after); err != nil {
				return err
			}
		}
		c.Header().Set("Content-Type", "text/event-stream")
		c.Header().Set("X-Accel-Buffering", "no")
		text := []byte(":\n\n") // a comment, which keeps proxies from closing a quiet stream
		for _, step := range steps {
			text, after = fmt.Appendf(text, "event: step\nid: %d\ndata: %s\n\n", step.Seq, step.Body), step.Seq
		}
		if _, err := c.Write(text); err != nil {
			return errCanceled
		}
		c.Flush()
		return nil
	})
	if err != nil {
		return err
	}
	text, err := json.Marshal(shown)
	if err == nil {
		c.writeBy(time.Now())
		_, _ = fmt.Fprintf(c, "event: end\ndata: %s\n\n", text)
	}
	return err
}

func (s *Server) cancelRun(c *call) error {
	id := c.r.PathValue("id")
	if _, _, err := s.readRun(c.r.Context(), c.caller.ID, id); err != nil {
		return err
	}
	if s.runner.cancel(id) {
		return c.done(nil) // with no write, so that it works while the state's disk is full
	}
	return c.done(s.Store.Cancel(c.r.Context(), c.caller.ID, id))
}

func (s *Server) listConversations(c *call) error {
	cursor, err := c.param("cursor")
	if err != nil {
		return err
	}
	var reply struct {
		Conversations []store.Conversation `json:"conversations"`
		Next          string               `json:"next,omitempty"`
	}
	if reply.Conversations, reply.Next, err = s.Store.Conversations(c.r.Context(), c.caller.ID, cursor, 50); err != nil {
		return err
	}
	return c.reply(http.StatusOK, reply)
}

func (s *Server) getConversation(c *call) error {
	id := c.r.PathValue("id")
	runs, err := s.Store.Runs(c.r.Context(), c.caller.ID, id)
	if err != nil {
		return err
	}
	shown := make([]map[string]any, len(runs))
	for i, run := range runs {
		shown[i] = show(run, c.site.withheld(c.caller, run))
	}
	return c.reply(http.StatusOK, map[string]any{"id": id, "runs": shown})
}

func (s *Server) deleteConversation(c *call) error {
	return c.done(s.Store.DeleteConversation(c.r.Context(), c.caller.ID, c.r.PathValue("id")))
}
