package server

import (
	"bytes"
	"context"
	"net/http"
	"strconv"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/format"
)

func (s *Server) query(c *call) error {
	args, err := c.body()
	if err != nil {
		return err
	}
	return s.sendRows(c, args)
}

// sendRows runs the query tool's arguments. The whole result is read before any of
// it is sent, so a slow client holds no database connection and gets no half result.
func (s *Server) sendRows(c *call, args []byte) error {
	if err := s.audit.Err(); err != nil {
		return err
	}
	switch name, _ := c.param("format"); name {
	case "", "json":
		text, err := c.site.Gateway.Call(c.r.Context(), c.caller, "query", args)
		if err != nil {
			return err
		}
		return c.send(http.StatusOK, jsonType, text)
	case "csv":
		return sendCSV(c, args)
	}
	return core.Errorf(core.InvalidRequest, "the format is json or csv")
}

func sendCSV(c *call, args []byte) error {
	request, err := weir.ParseRequest(args)
	if err != nil {
		return err
	}
	result, err := c.site.Gateway.Query(c.r.Context(), c.caller, request)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := format.Write("csv", &text, false, result); err != nil {
		return err
	}
	c.Header().Set("Weir-Truncated", strconv.FormatBool(result.Truncated))
	c.Header().Set("Content-Disposition", `attachment; filename="result.csv"`)
	return c.send(http.StatusOK, []string{"text/csv; charset=utf-8"}, text.Bytes())
}

func compile(ctx context.Context, gateway *weir.Gateway, caller weir.Caller, args []byte) (*weir.Compiled, error) {
	request, err := weir.ParseRequest(args)
	if err != nil {
		return nil, err
	}
	return gateway.Compile(ctx, caller, request)
}

func validate(c *call) error {
	args, err := c.body()
	if err != nil {
		return err
	}
	compiled, err := compile(c.r.Context(), c.site.Gateway, c.caller, args)
	if err != nil {
		return err
	}
	// The rest of what was compiled shows the policy.
	return c.reply(http.StatusOK, struct {
		Columns  []weir.Column  `json:"columns"`
		Warnings []weir.Warning `json:"warnings,omitempty"`
	}{compiled.Columns, compiled.Warnings})
}

func listTables(c *call) error {
	tables, err := c.site.Gateway.Tables(c.r.Context(), c.caller)
	if err != nil {
		return err
	}
	type metric struct {
		weir.MetricInfo
		Database string `json:"database"`
		Table    string `json:"table"`
	}
	metrics := []metric{}
	for _, table := range tables {
		for _, m := range table.Metrics {
			metrics = append(metrics, metric{m, table.Database, table.Name})
		}
	}
	return c.reply(http.StatusOK, map[string]any{"tables": tables, "metrics": metrics})
}
