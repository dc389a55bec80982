package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

// call is one request, with its caller once they are known, and its reply.
type call struct {
	http.ResponseWriter
	r      *http.Request
	site   *site
	caller weir.Caller
	slot   *lane // nil unless the call holds a slot
	status int   // 0 until the reply has begun
}

func (c *call) WriteHeader(status int) {
	c.status = status
	c.ResponseWriter.WriteHeader(status)
}

func (c *call) Write(body []byte) (int, error) {
	if c.status == 0 {
		c.status = http.StatusOK
	}
	return c.ResponseWriter.Write(body)
}

// Flush sends what has been written. A client that has left shows in the next write, or in the context.
func (c *call) Flush() { _ = http.NewResponseController(c.ResponseWriter).Flush() }

func (c *call) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// writeBy cuts off a client that has not read its reply within client_timeout of the given time.
func (c *call) writeBy(ready time.Time) {
	_ = http.NewResponseController(c.ResponseWriter).SetWriteDeadline(ready.Add(c.site.limits.ClientTimeout))
}

func (c *call) freeSlot() {
	if c.slot != nil {
		c.site.limiter.release(c.slot)
		c.slot = nil
	}
}

const maxBody = 1 << 20

var errBodyTooLarge = core.Errorf(core.TooLarge, "the request is larger than %d bytes", maxBody)

func (c *call) body() ([]byte, error) {
	var body []byte
	var err error
	switch size := c.r.ContentLength; {
	case size > maxBody:
		return nil, errBodyTooLarge
	case size >= 0 && size < 16<<10:
		body = make([]byte, size)
		_, err = io.ReadFull(c.r.Body, body)
	default:
		body, err = io.ReadAll(http.MaxBytesReader(c.ResponseWriter, c.r.Body, maxBody))
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, errBodyTooLarge
	} else if err != nil {
		return nil, core.Errorf(core.InvalidRequest, "the request's body did not arrive whole")
	}
	// Windows tools put a byte-order mark before a file that is sent as a body.
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

// read decodes the body strictly. An empty one leaves into as it is.
func (c *call) read(into any) error {
	body, err := c.body()
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return err
	}
	if err = jsonv2.Unmarshal(body, into, jsonv2.RejectUnknownMembers(true)); err == nil {
		return nil
	}
	problem := "the body is not one valid JSON object in UTF-8, with each key once"
	if e, ok := errors.AsType[*jsonv2.SemanticError](err); ok && errors.Is(err, jsonv2.ErrUnknownName) {
		problem = fmt.Sprintf("there is no field %.80q", e.JSONPointer[1:])
	} else if ok && e.JSONPointer != "" {
		problem = fmt.Sprintf("the field %.80q has the wrong type", e.JSONPointer[1:])
	}
	return core.Errorf(core.InvalidRequest, "%s", problem).Hintf("/openapi.json describes each request")
}

// param is a value in the query string.
func (c *call) param(name string) (string, error) {
	if c.r.URL.RawQuery == "" {
		return "", nil
	}
	value := c.r.URL.Query().Get(name)
	if !isName(value) {
		return "", core.Errorf(core.InvalidRequest, "%s holds a control character, or is not UTF-8", name)
	}
	return value, nil
}

var (
	jsonType = []string{"application/json"}
	textType = []string{"text/plain; charset=utf-8"}
)

// send writes a whole reply. It returns nil, as a handler that has replied does.
func (c *call) send(status int, contentType []string, body []byte) error {
	header := c.Header()
	header["Content-Type"] = contentType
	if len(body) > 1024 { // net/http counts a short body itself
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
		c.writeBy(time.Now())
	}
	c.WriteHeader(status)
	_, _ = c.Write(body) // a client that has left cannot be told
	return nil
}

func (c *call) reply(status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.send(status, jsonType, body)
}

// done replies with no content, unless there is an error.
func (c *call) done(err error) error {
	if err == nil {
		c.WriteHeader(http.StatusNoContent)
	}
	return err
}

// Codes that only the server gives rise to.
const (
	unauthenticated core.Code = "unauthenticated"
	noModel         core.Code = "no_model"
)

// statusClientLeft is nginx's status for a request that its client gave up. Only metrics see it.
const statusClientLeft = 499

var statuses = map[core.Code]int{
	unauthenticated:     http.StatusUnauthorized,
	core.Forbidden:      http.StatusForbidden,
	store.NotFound:      http.StatusNotFound,
	core.TooLarge:       http.StatusRequestEntityTooLarge,
	core.DataError:      http.StatusUnprocessableEntity,
	core.Busy:           http.StatusTooManyRequests,
	store.QuotaExceeded: http.StatusTooManyRequests,
	core.Canceled:       statusClientLeft,
	core.Internal:       http.StatusInternalServerError,
	noModel:             http.StatusNotImplemented,
	core.Unavailable:    http.StatusServiceUnavailable,
	core.Timeout:        http.StatusGatewayTimeout,
}

func (s *Server) fail(c *call, route string, err error) {
	s.logFailure(route, err)
	if c.status != 0 {
		return
	}
	code := core.AsError(err).Code
	status, ok := statuses[code]
	if !ok {
		status = http.StatusBadRequest
	}
	switch code {
	case unauthenticated:
		c.Header().Set("WWW-Authenticate", c.challenge())
	case core.Busy, core.Unavailable:
		c.Header().Set("Retry-After", "1")
	case store.QuotaExceeded:
		_, left := c.site.today()
		c.Header().Set("Retry-After", strconv.Itoa(int(left.Seconds())+1))
	}
	_ = c.send(status, jsonType, weir.ErrorJSON(err))
}

// logFailure logs what is the operator's to mend. What a database says of a query
// may quote data, so of such a cause only the Go type is logged.
func (s *Server) logFailure(doing string, err error) {
	e := core.AsError(err)
	if e.Code != core.Internal && e.Code != core.Unavailable {
		return
	}
	cause := ""
	if inner := e.Unwrap(); inner != nil {
		if cause = inner.Error(); e.Code == core.Internal && !strings.HasPrefix(cause, "panic: ") {
			cause = fmt.Sprintf("%T", inner)
		}
	}
	s.complain.Do(func() { s.Logger.Error(e.Message, "in", doing, "code", e.Code, "cause", cause) })
}
