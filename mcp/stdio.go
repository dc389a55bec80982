package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
)

const (
	// maxQueries bounds the queries under way on one stream.
	maxQueries = 256
	// lastReplies is how long calls may go on once the input has ended.
	lastReplies = 2 * time.Second
)

// ServeStdio serves one caller on standard input and output, until the input or ctx ends.
func ServeStdio(ctx context.Context, g *weir.Gateway, caller weir.Caller, options ...Option) error {
	return Serve(ctx, g, caller, os.Stdin, os.Stdout, options...)
}

// Serve is ServeStdio on other streams.
func Serve(ctx context.Context, g *weir.Gateway, caller weir.Caller, in io.Reader, out io.Writer, options ...Option) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &stream{g: g, caller: caller, out: out, ctx: ctx, stop: stop, toSDK: make(chan jsonrpc.Message), probes: make(chan jsonrpc.Message), idle: make(chan func())}
	server := newServer(g, caller, settingsOf(options))
	for _, from := range []chan jsonrpc.Message{s.toSDK, s.probes} {
		if _, err := server.Connect(ctx, session{s, from}, nil); err != nil {
			return err
		}
	}
	ended := make(chan error, 1)
	go func() {
		err := s.readAll(in)
		time.AfterFunc(lastReplies, stop)
		s.queries.Wait()
		s.requests.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// Cancelled queries need a moment to be stopped on their servers.
	deadline := time.Now().Add(lastReplies)
	for s.busy() && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// stream is one client on a pair of streams.
type stream struct {
	g      *weir.Gateway
	caller weir.Caller
	ctx    context.Context
	stop   func()

	toSDK chan jsonrpc.Message
	// probes go to a session of their own. A client that tires of waiting for server/discover
	// sends initialize, which the SDK refuses in a session that has had the first.
	probes   chan jsonrpc.Message
	requests sync.WaitGroup // that the SDK has yet to answer
	pending  sync.Map       // their ids

	running running
	queries sync.WaitGroup
	idle    chan func() // each idle worker waits here
	workers int

	mu  sync.Mutex
	out io.Writer
}

func (s *stream) busy() (busy bool) {
	for range s.running.cancels.Range {
		return true
	}
	return false
}

func (s *stream) readAll(in io.Reader) error {
	r := bufio.NewReaderSize(in, 64<<10)
	var line []byte
	initialized := false
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= maxMessage {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) > maxMessage {
			s.refuse(jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is over %d bytes", maxMessage))
		} else if text := bytes.TrimSpace(line); len(text) > 0 {
			m := peek(text)
			initialized = initialized || m.Method == "initialize"
			if m.isQuery() && (initialized || m.Params.Meta.Version != "") {
				s.query(m)
			} else {
				s.forward(m, text)
			}
		}
		if errors.Is(err, io.EOF) || s.ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		line = line[:0]
	}
}

// query hands a query to a worker. Workers stay, since a new goroutine would grow its stack again for each query.
func (s *stream) query(m *message) {
	ctx, end := s.running.start(s.ctx, string(m.ID))
	s.queries.Add(1)
	work := func() {
		defer s.queries.Done()
		reply := m.answer(ctx, s.g, s.caller)
		wanted := ctx.Err() == nil || s.ctx.Err() != nil // a cancelled request gets no reply
		end()
		if wanted {
			s.write(reply)
		}
	}
	select {
	case s.idle <- work:
		return
	default:
	}
	if s.workers == maxQueries {
		select {
		case s.idle <- work:
		case <-time.After(time.Second):
			end()
			s.queries.Done()
			err := core.Errorf(core.Busy, "too many queries are under way").Hintf("try again when some have ended")
			s.write(m.reply(weir.ErrorJSON(err), err))
		}
		return
	}
	s.workers++
	go func() {
		for {
			work()
			select {
			case work = <-s.idle:
			case <-s.ctx.Done():
				return
			}
		}
	}()
}

func (s *stream) forward(m *message, text []byte) {
	if m.isCancellation() {
		s.running.cancel(string(m.Params.RequestID))
	}
	decoded, err := jsonrpc.DecodeMessage(bytes.Clone(text))
	if err != nil {
		s.refuse(jsonrpc.CodeParseError, "the line is not one JSON-RPC message")
		return
	}
	if request, ok := decoded.(*jsonrpc.Request); ok && request.IsCall() {
		if _, again := s.pending.LoadOrStore(request.ID, true); !again {
			s.requests.Add(1)
		}
	}
	to := s.toSDK
	if m.Method == "server/discover" {
		to = s.probes
	}
	select {
	case to <- decoded:
	case <-s.ctx.Done():
	}
}

// refuse answers a message whose id could not be read.
func (s *stream) refuse(code int, why string) {
	s.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, why))
}

func (s *stream) write(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.out.Write(line); err != nil {
		s.stop() // the client has gone
	}
}

// session is the SDK's transport and connection, over some of a stream's messages.
type session struct {
	*stream
	from chan jsonrpc.Message
}

func (s session) Connect(context.Context) (sdk.Connection, error) { return s, nil }

func (s session) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case m := <-s.from:
		return m, nil
	case <-s.ctx.Done():
		return nil, io.EOF
	}
}

func (s *stream) Write(_ context.Context, m jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	s.write(append(line, '\n'))
	if response, ok := m.(*jsonrpc.Response); ok {
		if _, awaited := s.pending.LoadAndDelete(response.ID); awaited {
			s.requests.Done()
		}
	}
	return nil
}

func (s *stream) Close() error {
	s.stop()
	return nil
}

func (*stream) SessionID() string { return "" }
