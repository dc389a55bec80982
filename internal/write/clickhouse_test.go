package write_test

import (
	"testing"
	"time"

	"github.com/weir/weir"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/clickhouse"
	"github.com/weir/weir/internal/testenv"
)

func TestClickHouseOnlyCreates(t *testing.T) {
	s := &shop{TB: t, url: testenv.ClickHouse(t,
		`CREATE TABLE events (tenant_id UInt8, id UInt32, note Nullable(String), amount Decimal(10, 2), at DateTime('UTC'), kind Enum8('a' = 1, 'b' = 2),
			CONSTRAINT positive CHECK amount >= 0) ENGINE = MergeTree ORDER BY id`,
		"CREATE TABLE shared_key (tenant_id UInt8, id UInt32) ENGINE = ReplacingMergeTree ORDER BY id",
		"CREATE TABLE own_key (tenant_id UInt8, id UInt32) ENGINE = ReplacingMergeTree ORDER BY (tenant_id, id)")}
	s.openWriter = func(url string) (engine.Writer, error) { return clickhouse.OpenWriter(url, "") }
	s.g = must(weir.New(t.Context(), weir.Options{
		Engines: map[string]engine.Engine{"shop": must(clickhouse.Open(s.url, ""))},
		Config: weir.Config{Timezone: "Europe/Berlin", Limits: weir.Limits{Timeout: 2 * time.Minute}, Roles: map[string]weir.Role{
			"admin": roles["admin"], "support": {"*": {Read: own, Create: own + " AND id < 100", Update: own}},
		}},
	}))
	defer s.g.Close()
	s.w = s.writerAt(s.url)

	rows := create("events", `[{"id":1,"note":"it's\t\\N); --","amount":1.005,"at":"2025-06-01 12:00","kind":"b"},{"id":2,"note":null,"amount":0,"at":"2025-01-01T00:00:00Z","kind":"a"}]`)
	const want = `[[3,1,"it's\t\\N); --","1.01","2025-06-01T12:00:00+02:00","b"],[3,2,null,"0.00","2025-01-01T01:00:00+01:00","a"]]`
	s.has(s.preview(tenant(3), rows), `"after":`+want)
	s.has(s.rows("SELECT count(*) FROM events"), "[[0]]")
	s.has(s.commit(tenant(3), rows), `"affected":2,"committed":true`)
	s.has(s.commit(tenant(3), create("own_key", `{"id":1}`)), `"committed":true`)
	for request, says := range map[string]string{
		create("events", `{"id":3,"tenant_id":4}`):                     "filled in",
		create("events", `[{"id":3},{"id":100}]`):                      "would not satisfy",
		create("events", `{"id":-1}`):                                  "hold exactly",
		create("events", `{"id":3,"at":"2200-01-01"}`):                 "hold exactly",
		create("events", `[{"id":3},{"id":4,"note":"x"}]`):             "same columns",
		create("events", `[{"id":3,"amount":1},{"id":4,"amount":-1}]`): "breaks a check",
		create("shared_key", `{"id":1}`):                               "storage engine",
		withKey("k", create("events", `{"id":3}`)):                     "only a create",
		update("events", `{"note":"x"}`, `{"id":1}`):                   "only a create",
	} {
		s.has(s.commit(tenant(3), request), says)
	}
	s.has(s.commit(tenant(259), create("events", `{"id":3}`)), "hold exactly") // it would be stored as tenant 3
	s.has(s.rows("SELECT * FROM events ORDER BY id"), want)
}
