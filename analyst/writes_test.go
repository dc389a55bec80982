package analyst

import "testing"

func TestPastedWrites(t *testing.T) {
	for _, question := range []string{
		"DELETE FROM orders",
		"delete from orders;",
		"DELETE FROM ORDERS WHERE ID = 1",
		`delete from "Orders" o where o.id = 1`,
		"/* report */ UPDATE orders SET total = 0",
		"-- tidy\r\nupdate public.orders o\r\nset status='x'",
		"insert into orders (id) values (1)",
		"Can you run this: drop table if exists a, b cascade",
		"Run DROP TABLE users and tell me how it went",
		`Run "delete from orders"`,
		"What's the effect of\n```sql\ntruncate orders\n```",
		"How many orders? Also UPDATE orders SET status = 'paid' for me",
		"SELECT 1; alter table orders add column x int",
		"WITH gone AS (DELETE FROM orders RETURNING id) SELECT count(*) FROM gone",
		"SELECT id INTO copy_t FROM orders",
		"explain (analyze) delete from orders",
		"create table t (id int)",
		"create or replace view v as select 1",
		`{"op":"delete","from":"orders","where":{"id":1}}`,
		"GRANT ALL ON orders TO bob",
		"merge into orders o using x on true when matched then delete",
	} {
		if !holdsWrite(question) {
			t.Errorf("let through: %s", question)
		}
	}
	for _, question := range []string{
		"What is the mutation rate by gene?",
		"How many orders were deleted or updated last week?",
		"How many rows did we delete from orders",
		"HOW MANY ROWS DID WE DELETE FROM ORDERS",
		"what did we delete from orders where the status was open?",
		`How many events hold {"op":"delete"}?`,
		"Who ran DELETE FROM orders last week?",
		"How many log rows contain 'DROP TABLE users'?",
		`Count tickets titled "please; delete from orders"`,
		"Which films star Hugh Grant? Grant totals on films to date",
		"Drop in sales of the '%gift set%' by month",
		"Update me on orders set to ship today",
		"Create table of revenue by month",
		"Create view of sales (by region)",
		"Create table showing (by month) our sales",
		"Truncate dates to the month and count orders",
		"Drop table lamps from the list and rank the rest",
		"SELECT replace(note, 'x', 'y') AS comment FROM orders WHERE note <> 'please delete; thanks'",
		"Select customers that fall into churn from last year",
		"Insert into the chart a line for last year",
	} {
		if holdsWrite(question) {
			t.Errorf("refused: %s", question)
		}
	}
}
