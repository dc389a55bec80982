package server

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weir/weir"
)

// metrics are public, so no label may name a caller, a role, a table or a database.
type metrics struct {
	handler http.Handler

	requests       *prometheus.CounterVec
	requestSeconds *prometheus.HistogramVec
	queries        *prometheus.CounterVec
	queriesOK      prometheus.Counter
	querySeconds   prometheus.Histogram
	rows           prometheus.Counter
	questions      *prometheus.CounterVec
	tokens         *prometheus.CounterVec
	reloads        *prometheus.CounterVec
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 4, 9)}
	}
	gauge := func(name, help string, value func() float64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("weir_questions_running", "Questions in progress.", func() float64 { return float64(s.runner.count()) })
	gauge("weir_audit_backlog_bytes", "Audit entries not yet committed.", func() float64 { return float64(s.audit.Backlog()) })
	m := &metrics{
		handler:        promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}),
		requests:       counters("weir_http_requests_total", "Requests, by route and status.", "route", "status"),
		requestSeconds: add.NewHistogramVec(seconds("weir_http_request_seconds", "Time to reply, by route."), []string{"route"}),
		queries:        counters("weir_queries_total", "Queries, by ok or the error's code.", "outcome"),
		querySeconds:   add.NewHistogram(seconds("weir_query_seconds", "Time to compile and run a query.")),
		rows:           counters("weir_rows_total", "Rows returned.").WithLabelValues(),
		questions:      counters("weir_questions_total", "Questions that ended, by status.", "status"),
		tokens:         counters("weir_model_tokens_total", "Tokens that the model read or wrote.", "direction"),
		reloads:        counters("weir_reloads_total", "Reloads of the configuration, by ok or failed.", "outcome"),
	}
	m.queriesOK = m.queries.WithLabelValues("ok")
	return m
}

// forRoute gives the function that counts a route's requests.
func (m *metrics) forRoute(route string) func(status int, took time.Duration) {
	ok, seconds := m.requests.WithLabelValues(route, "200"), m.requestSeconds.WithLabelValues(route)
	return func(status int, took time.Duration) {
		seconds.Observe(took.Seconds())
		if status == http.StatusOK {
			ok.Inc()
		} else {
			m.requests.WithLabelValues(route, strconv.Itoa(cmp.Or(status, statusClientLeft))).Inc()
		}
	}
}

func (m *metrics) onQuery(event weir.Event) {
	m.querySeconds.Observe(event.Duration.Seconds())
	m.rows.Add(float64(event.Rows))
	if event.Err == nil {
		m.queriesOK.Inc()
	} else {
		m.queries.WithLabelValues(string(event.Err.Code)).Inc()
	}
}

func (m *metrics) serve(c *call) error {
	m.handler.ServeHTTP(c, c.r)
	return nil
}
