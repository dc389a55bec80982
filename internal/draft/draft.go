// Package draft proposes a first policy from a database's catalog. It reads no rows.
// Where it cannot tell whose a table's rows are, it leaves the table invisible.
package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/emit"
	"github.com/weir/weir/internal/format"
)

// Role is the name of the role that is proposed.
const Role = "analyst"

// Policy is a proposal.
type Policy struct {
	YAML string // the roles section
	// TenantColumn is empty if none was found. OtherColumns are the next most likely.
	TenantColumn string
	OtherColumns []string
	// Granted are the tables that the role reads, and Left are those that it is not given.
	Granted, Left []*catalog.Table
	Hidden        []string
	Masked        []string
}

// NoTenant, as the tenant column, asks for no row rules.
const NoTenant = "none"

// Propose drafts one role over a view of the whole database. An empty tenantColumn is guessed.
func Propose(v *catalog.View, dialect *emit.Dialect, tenantColumn string) (*Policy, error) {
	tables := slices.DeleteFunc(slices.Clone(v.Tables), func(t *catalog.Table) bool { return t.Kind != catalog.BaseTable })
	p := &Policy{TenantColumn: tenantColumn}
	if likely := likelyTenants(tables); tenantColumn == "" && len(likely) > 0 {
		p.TenantColumn, p.OtherColumns = likely[0], likely[1:min(len(likely), 4)]
	}
	var rules map[*catalog.Table]rule
	if p.TenantColumn == NoTenant {
		p.TenantColumn = ""
	} else if p.TenantColumn != "" {
		if rules = scopeRules(tables, p.TenantColumn); len(rules) == 0 {
			return nil, fmt.Errorf("no table has a column %q", p.TenantColumn)
		}
	}
	var granted, left strings.Builder
	for _, t := range v.Tables {
		r, ok := rules[t]
		switch {
		case t.Kind != catalog.BaseTable:
			r = rule{"true", "a view can expose what its tables hide"}
			if slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Name == p.TenantColumn }) {
				r.sql = sqlName(p.TenantColumn) + " = caller.tenant"
			}
		case t.Label == "*" || strings.HasSuffix(t.Label, "/*") || strings.HasPrefix(t.Name, "weir_state_"):
			continue // as a key, its name would mean every table; or it is Weir's own
		case p.TenantColumn == "":
			r, ok = rule{sql: "true"}, true
		case !ok:
			r = rule{"true", "nothing ties its rows to a tenant"}
		}
		hide, masks := protect(t, dialect.Native)
		if !ok {
			p.Left = append(p.Left, t)
			writeEntry(&left, "    # ", t, r, hide, masks)
			continue
		}
		p.Granted = append(p.Granted, t)
		writeEntry(&granted, "    ", t, r, hide, masks)
		for _, name := range hide {
			p.Hidden = append(p.Hidden, t.Label+"."+name)
		}
		for _, mask := range masks {
			p.Masked = append(p.Masked, t.Label+"."+mask[0])
		}
	}
	p.YAML = "# A caller has one role. A table with no entry is invisible to it.\n" +
		"#   read: the rows that it sees; caller.tenant comes from --attr tenant=VALUE, or from a token\n" +
		"#   hide: columns that do not exist for it\n" +
		"#   mask: what it gets in a column's place\n" +
		"roles:\n  " + Role + ":\n" + granted.String()
	if left.Len() > 0 {
		p.YAML += "\n    # Left invisible. Uncomment one only if every tenant may see the rows that its rule allows.\n" + left.String()
	}
	return p, nil
}

func writeEntry(b *strings.Builder, indent string, t *catalog.Table, r rule, hide []string, masks [][2]string) {
	b.WriteString(indent + key(t.Label) + ":")
	if r.why != "" {
		b.WriteString(" # " + format.Line(r.why))
	}
	b.WriteString("\n" + indent + "  read: " + Value(r.sql) + "\n")
	if hide != nil {
		b.WriteString(indent + "  hide: [" + joined(hide, func(name string) string { return key(escapeVariables(name)) }) + "]\n")
	}
	if masks != nil {
		b.WriteString(indent + "  mask:\n")
	}
	for _, mask := range masks {
		b.WriteString(indent + "    " + key(mask[0]) + ": " + Value(mask[1]) + "\n")
	}
}

var (
	plainKey   = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)
	plainValue = regexp.MustCompile(`^[\w/][\w./ =(),"@?&-]*(://[\w./=@?&:-]*)?$`)
)

func quoted(text string) string { return format.Line(string(core.AppendString(nil, text))) }

func escapeVariables(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func key(name string) string {
	if plainKey.MatchString(name) {
		return name
	}
	return quoted(name)
}

// Value writes text so that weir.yaml gives it back as it is.
func Value(text string) string {
	if plainValue.MatchString(text) && !strings.HasSuffix(text, " ") && !strings.HasSuffix(text, ":") {
		return text
	}
	return quoted(escapeVariables(text))
}

// Grants is the SQL for a database user that can only read the granted tables. It is empty for an engine with no users.
// It grants whole tables, since the configuration's hidden columns must exist for the credential.
func (p *Policy) Grants(dialect *emit.Dialect) string {
	quote := func(name string) string {
		return dialect.Quote + strings.ReplaceAll(name, dialect.Quote, dialect.Quote+dialect.Quote) + dialect.Quote
	}
	var lines []string
	user := "weir_reader"
	switch dialect.Name {
	case "postgres":
		lines = []string{"CREATE ROLE weir_reader LOGIN PASSWORD 'choose one';", "ALTER ROLE weir_reader SET default_transaction_read_only = on;"}
	case "mysql", "mariadb":
		user = "'weir_reader'@'%'"
		lines = []string{"CREATE USER " + user + " IDENTIFIED BY 'choose one';"}
	case "clickhouse":
		lines = []string{"CREATE USER weir_reader IDENTIFIED BY 'choose one' SETTINGS readonly = 2;"}
	default:
		return ""
	}
	schemas := map[string]bool{}
	for _, t := range slices.SortedStableFunc(slices.Values(p.Granted), func(a, b *catalog.Table) int { return cmp.Compare(a.Schema, b.Schema) }) {
		if dialect.Native && !schemas[t.Schema] {
			lines, schemas[t.Schema] = append(lines, "GRANT USAGE ON SCHEMA "+quote(t.Schema)+" TO weir_reader;"), true
		}
		name := quote(t.Name)
		if t.Schema != "" {
			name = quote(t.Schema) + "." + name
		}
		lines = append(lines, "GRANT SELECT ON "+name+" TO "+user+";")
	}
	return strings.Join(lines, "\n") + "\n"
}
