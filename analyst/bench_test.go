package analyst_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/analyst"
	"github.com/weir/weir/model"
	. "github.com/weir/weir/model/modeltest"
)

// wideShop is the shop among 2,000 tables of 12 columns.
func wideShop() string {
	words := strings.Fields("account asset batch branch budget campaign carrier claim contract coupon device driver employee event invoice " +
		"lead ledger license meter partner payment permit plan policy project quote rate refund route sensor shift site stock store supplier task ticket vehicle vendor visit " +
		"order customer region status revenue")
	var b strings.Builder
	for i := range 1997 {
		fmt.Fprintf(&b, "CREATE TABLE %s_%s (id int", words[i%len(words)], words[i/len(words)])
		for c := range 11 {
			fmt.Fprintf(&b, ", %s_%s numeric", words[(i*7+c)%len(words)], []string{"id", "total", "count", "code"}[c%4])
		}
		b.WriteString(");\n")
	}
	return shop + b.String()
}

// twoSteps reads 1,000 rows, and answers once it has them.
func twoSteps(answer Step) Step {
	return func(ctx context.Context, req model.Request) (model.Reply, error) {
		if len(req.Messages) == 1 {
			return Use(SQL("SELECT i, status, total * i AS total, DATE '2025-01-01' + i AS day FROM orders, generate_series(1, 1000) i WHERE id = 2 ORDER BY i"))(ctx, req)
		}
		return answer(ctx, req)
	}
}

// BenchmarkStep times a step among 2,000 tables with a model that takes no time. The query's own time is in it.
func BenchmarkStep(b *testing.B) {
	var text strings.Builder
	for i := 1; i <= 10; i++ {
		fmt.Fprintf(&text, "%d. On January %d, 2025 it was $%.2f.\n", i, i+1, 250.4*float64(i))
	}
	size := 0
	a := analyst.New(open(b, weir.Config{}, "shop", wideShop()), twoSteps(func(ctx context.Context, req model.Request) (model.Reply, error) {
		if size == 0 {
			size = len(req.Prompt()) + len(req.Messages[0].Text) + len(encode(req.Tools))
			if !strings.Contains(req.Prompt(), "customer_id") {
				b.Error("the prompt lacks the orders")
			}
		}
		return Say(text.String())(ctx, req)
	}), analyst.Options{})
	for b.Loop() {
		answer, err := a.Ask(b.Context(), weir.Caller{}, "What is the total of paid orders by customer region?", nil, nil)
		if err != nil || answer.Usage.ModelCalls != 2 {
			b.Fatal(encode(answer))
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(2*b.N), "ms/step")
	b.ReportMetric(float64(size), "prompt-bytes")
}

// BenchmarkInProgress holds 200 questions at their second model call, each with 1,000 rows.
func BenchmarkInProgress(b *testing.B) {
	g := open(b, weir.Config{}, "shop", shop)
	for b.Loop() {
		var waiting, running sync.WaitGroup
		ctx, release := context.WithCancel(b.Context())
		waiting.Add(200)
		a := analyst.New(g, twoSteps(func(ctx context.Context, req model.Request) (model.Reply, error) {
			waiting.Done()
			return Hang()(ctx, req)
		}), analyst.Options{})
		for range 200 {
			running.Go(func() { _, _ = a.Ask(ctx, weir.Caller{}, "Totals?", nil, nil) })
		}
		waiting.Wait()
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		b.ReportMetric(float64(stats.HeapInuse+stats.StackInuse)/1e6, "MB")
		release()
		running.Wait()
	}
}
