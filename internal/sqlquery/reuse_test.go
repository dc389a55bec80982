package sqlquery

import (
	"strings"
	"testing"

	"github.com/weir/weir/internal/syntax"
)

// Whatever two values stand at the marks of a text, a reused tree is the one that the parser gives.
func FuzzReuse(f *testing.F) {
	for _, text := range []string{
		"SELECT a FROM t WHERE b = ¤ AND c IN (¤, 2) AND d BETWEEN ¤ AND 9 ORDER BY ¤ LIMIT ¤", "SELECT -¤, - -¤, +¤, 1-¤, (¤, 1) < (a, ¤)",
		"SELECT a::varchar(¤), b::float(¤), c::int[¤], current_timestamp(¤)", "SELECT INTERVAL ¤ DAY", "SELECT DATE ¤, extract(¤ FROM a), metric(¤)::text",
		"SELECT 'a'\n¤", "SELECT ¤\n''", "SELECT E¤", "SELECT ¤'b'", `SELECT "¤", a¤, 1.¤, ¤.5, ¤e2`, "SELECT a[¤:], sum(a) OVER (ROWS ¤ PRECEDING) FETCH FIRST ¤ ROWS ONLY",
		"SELECT 1 -- ¤", "SELECT $$¤$$", "SELECT a LIKE ¤ ESCAPE ¤", "SELECT make_interval(days => ¤), (SELECT metric(¤))",
	} {
		for _, values := range [][2]string{{"1", "25"}, {"3", "99999999999"}, {"7", "1.50"}, {"1", "007"}, {"'1'", "'2'"}, {"''", "'b'"}, {"'a'", `'\'`}, {"'a'", "'it''s'"}, {"'a'", "2"}} {
			f.Add(text, values[0], values[1])
		}
	}
	f.Fuzz(func(t *testing.T, text, first, second string) {
		for _, value := range []string{first, first, second, first} {
			query := strings.ReplaceAll(text, "¤", value)
			Reuse(query, func(reused *syntax.Query) {
				if fresh, err := Read(query); err != nil || fresh.Fingerprint() != reused.Fingerprint() {
					t.Fatalf("%q after %q: %v\n%s", query, first, err, reused.Fingerprint())
				}
			})
		}
	})
}

func TestAShapeIsReusedFromItsSecondSighting(t *testing.T) {
	var got []string
	for _, id := range []string{"1", "22", "333"} {
		Reuse("SELECT once FROM t WHERE id = "+id, func(q *syntax.Query) { got = append(got, q.Where.Args[1].Name) })
	}
	if strings.Join(got, " ") != "22 333" {
		t.Error(got)
	}
}
