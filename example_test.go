package weir_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/postgres"
	"github.com/weir/weir/engine/static"
)

// A multi-tenant application gives its agent tools over the pool that it already has.
func Example() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	g, err := weir.New(ctx, weir.Options{
		Engines: map[string]engine.Engine{"shop": postgres.New(pool)},
		Policy: func(weir.Caller) (weir.Role, error) {
			return weir.Role{"orders": {Read: "tenant_id = caller.tenant", Hide: []string{"internal_note"}}}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	caller := weir.Caller{ID: "ana", Attrs: map[string]any{"tenant": 3}}
	system, _ := g.Prompt(ctx, caller)
	tools := weir.Anthropic.Definitions(g.Tools(caller))
	// Send system and tools to the model. For each call that it makes, send back the text, error or not.
	text, _ := g.Call(ctx, caller, "query", []byte(`{"sql":"SELECT count(*) FROM orders"}`))
	fmt.Println(system, string(tools), string(text))
}

// A catalog written by hand needs no database.
func ExampleGateway_Compile() {
	ctx := context.Background()
	shop, err := static.New(static.Table{Name: "orders", Key: []string{"id"}, Columns: []static.Column{
		{Name: "id", Type: "bigint"}, {Name: "tenant_id", Type: "integer"}, {Name: "total", Type: "numeric"}, {Name: "cost", Type: "numeric"},
	}})
	if err != nil {
		log.Fatal(err)
	}
	g, err := weir.New(ctx, weir.Options{
		Engines: map[string]engine.Engine{"shop": shop},
		Config:  weir.Config{Roles: map[string]weir.Role{"analyst": {"orders": {Read: "tenant_id = caller.tenant", Hide: []string{"cost"}}}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	caller := weir.Caller{Role: "analyst", Attrs: map[string]any{"tenant": 3}}

	compiled, _ := g.Compile(ctx, caller, weir.Request{SQL: "SELECT sum(total) AS revenue FROM orders"})
	fmt.Println(compiled.Columns, compiled.Params)

	_, err = g.Compile(ctx, caller, weir.Request{SQL: "SELECT cost FROM orders"})
	var refusal *weir.Error
	if errors.As(err, &refusal) {
		fmt.Println(refusal.Code)
	}
	// Output:
	// [{revenue decimal}] [{integer 3}]
	// unknown_column
}

func ExampleProvider_Definitions() {
	tools := []weir.Tool{{Name: "query", Description: "...", Schema: []byte(`{"type":"object"}`)}} // from Gateway.Tools
	fmt.Println(string(weir.Anthropic.Definitions(tools)))
	fmt.Println(string(weir.Gemini.Definitions(tools)))
	// Output:
	// [{"description":"...","input_schema":{"type":"object"},"name":"query"}]
	// [{"functionDeclarations":[{"description":"...","name":"query","parametersJsonSchema":{"type":"object"}}]}]
}

// A write is committed only once the callback approves its preview.
func ExampleWriter_Call() {
	ctx := context.Background()
	reader, _ := postgres.Open(os.Getenv("READ_URL"), "")
	writer, _ := postgres.OpenWriter(os.Getenv("WRITE_URL"), "")
	const own = "tenant_id = caller.tenant"
	g, _ := weir.New(ctx, weir.Options{
		Engines: map[string]engine.Engine{"shop": reader},
		Config:  weir.Config{Roles: map[string]weir.Role{"support": {"orders": {Read: own, Update: own}}}},
	})
	w, _ := weir.NewWriter(g, map[string]engine.Writer{"shop": writer})

	caller := weir.Caller{ID: "ana", Role: "support", Attrs: map[string]any{"tenant": 3}}
	args := []byte(`{"op":"update","from":"orders","data":{"status":"paid"},"where":{"id":7}}`) // from the model
	text, _ := w.Call(ctx, caller, "write", args, func(_ context.Context, p *weir.Preview) (bool, error) {
		fmt.Printf("Change %v to %v? ", p.Before, p.After)
		var answer string
		_, err := fmt.Scan(&answer)
		return answer == "yes", err
	})
	fmt.Println(string(text))
}
