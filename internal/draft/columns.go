package draft

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// These match a column's name as lower-case words with a space around each.
var (
	credential = regexp.MustCompile(`password|passwd|passphrase|secret|apikey| (pwd|pass|token|salt|otp|totp|jwt|credentials?|pin|cvv|cvc|ssn|iban|passport|hash|digest) |` +
		` (api|private|access|signing|encryption|license|session|auth) keys? | (card|account|routing) (number|no) | credit card | social security | (tax|national) id | (recovery|backup) codes? `)
	// about marks a column that only says something of the sensitive one, as token_count and email_status do.
	about    = regexp.MustCompile(` (count|type|kind|status|at|on|date|expires|expiry|length|limit|enabled|verified|subject|template) $`)
	email    = regexp.MustCompile(`email| e mail `)
	personal = regexp.MustCompile(`phone| (mobile|fax|address|street|ip|dob|birthday|birthdate|birth) `)
)

func spaced(column string) string { return " " + strings.Join(catalog.Words(column), " ") + " " }

// protect proposes the columns of a table to hide, and masks for others. Keys stay, since joins need them.
func protect(t *catalog.Table, keepsDomain bool) (hide []string, masks [][2]string) {
	for _, c := range t.Columns {
		name := spaced(c.Name)
		linked := slices.ContainsFunc(t.ForeignKeys, func(fk catalog.ForeignKey) bool { return slices.Contains(fk.Columns, c.Name) })
		switch {
		case c.Type.Is(core.Bool), about.MatchString(name) && !strings.Contains(name, "birth"):
		case c.Type.IsInteger() && (linked || slices.Contains(t.PrimaryKey, c.Name) || strings.HasSuffix(name, " id ") && !credential.MatchString(name)):
		case credential.MatchString(name):
			hide = append(hide, c.Name)
		case strings.HasSuffix(name, " id "):
		case email.MatchString(name) && c.Type.IsText() && keepsDomain:
			masks = append(masks, [2]string{c.Name, "'***@' || split_part(" + sqlName(c.Name) + ", '@', 2)"})
		case (email.MatchString(name) || personal.MatchString(name)) && c.Type.IsText():
			masks = append(masks, [2]string{c.Name, "'***'"})
		case personal.MatchString(name):
			masks = append(masks, [2]string{c.Name, "NULL"})
		}
	}
	return hide, masks
}
