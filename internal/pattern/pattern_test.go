package pattern

import (
	"fmt"
	"testing"
)

func TestRegexp(t *testing.T) {
	for source, want := range map[string]string{
		`^a.\d+$`: `(?s)^a.[0-9]+\z`, `(?i)[]\w&]{2,}`: `(?si)[\]\p{L}\p{Nd}_\&]{2,}`, `a{x}(?:b|c)`: `(?s)a\{x\}(?:b|c)`,
		`(a)\1`: "", `a(?=b)`: "", `\bword`: "", `[\D]`: "", `[a`: "", `a\`: "", `(a`: "",
	} {
		if got, ok := Regexp(source, ""); ok != (want != "") || ok && got != want {
			t.Errorf("%s gave %s, %v", source, got, ok)
		}
	}
}

func TestDate(t *testing.T) {
	for source, want := range map[string]string{
		`FMDDth Mon"Y"`: "[{DD DD true th} {   false } {MON Mon false } { Y false }] ", "hh24:mi": "[{HH24 hh24 false } { : false } {MI mi false }] ",
		"YYYY TZ": "[] TZ", "SSSS": "[] SSSS",
	} {
		if pieces, unknown := Date(source); fmt.Sprint(pieces, " ", unknown) != want {
			t.Errorf("%s gave %v %s", source, pieces, unknown)
		}
	}
}
