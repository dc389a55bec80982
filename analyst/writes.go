package analyst

import "strings"

// These patterns only spare a model call and set a status. Nothing rests on them:
// the analyst has no way to write. So they err towards letting a question through.
const (
	name   = `[\pL_][\pL\d_.$]*`
	alias  = `(?:\s+(?:as\s+)?` + name + `)?`
	ending = `\s*(?:[;)` + "`" + `"'\n]|\.?$)`
	object = `(?:table|view|index|schema|database|sequence|function|procedure|trigger|role|user|extension|type|policy)`

	// opening is where a statement could begin.
	opening = `(?:^|[\n;:()` + "`" + `]|\b(?:run|execute|exec|please|analy[sz]e|explain|sql)\b)[\s"']*`
	// statement has the grammar of a write, not only its first word.
	statement = `(?:insert|replace)\s+(?:ignore\s+)?into\s+` + name + `\s*(?:\(|values\b|select\b|default\s+values|set\b)` +
		`|update\s+(?:only\s+)?` + name + alias + `\s+set\s+(?:\(|` + name + `\s*=)` +
		`|delete\s+from\s+(?:only\s+)?` + name + `(?:` + ending + `|` + alias + `\s+(?:where|using|returning)\b)` +
		`|merge\s+into\s+` + name + alias + `\s+using\b` +
		`|truncate\s+(?:table\s+)?` + name + `(?:\s*,\s*` + name + `)*(?:\s+cascade|\s+restart\s+identity|` + ending + `)` +
		`|drop\s+(?:materialized\s+)?` + object + `\s+(?:if\s+exists\s+)?` + name + `(?:\s*,\s*` + name + `)*(?:\s+cascade|\(|` + ending + `)` +
		`|alter\s+` + object + `\s+(?:if\s+exists\s+)?` + name + `\s+(?:add|drop|alter|rename|set|owner|with|modify|enable|disable)\b` +
		`|create\s+(?:(?:or\s+replace|temp|temporary|unique|materialized)\s+)*` + object + `\s+(?:if\s+not\s+exists\s+)?` + name +
		`(?:\s*\(\s*(?:\)|` + name + `\s+(?:int|big|small|text|var|char|serial|uuid|numeric|decimal|bool|date|time|real|float|double|json))|\s*;|\s+as\s+\(?(?:select|with)\b|\s+on\s+` + name + `\s*\(|\s+with\s+password)` +
		`|(?:grant|revoke)\s+(?:all|select|insert|update|delete|usage)\b[\w\s,]{0,60}\son\s[\w\s.,]{1,80}\s(?:to|from)\s`
)

var (
	literal         = pattern(`(^|[^\pL\d])(?:'(?:[^']|'')*'|"[^"]*"|“[^”]*”|‘[^’]*’)`)
	comment         = pattern(`(?s)/\*.*?\*/|--[^\n]*`)
	quotedStatement = pattern(`(?i)(?:^|\b(?:run|execute)(?:\s+this)?:?\s*)["']((?:` + statement + `))`)
	openedStatement = pattern(`(?i)` + opening + `(?:` + statement + `)`)
	anyStatement    = pattern(`(?i)\b(?:` + statement + `)`)
	shoutedOpening  = pattern(`(?i:` + opening + `)(?:DELETE FROM|INSERT INTO|DROP (?:TABLE|DATABASE|SCHEMA)|TRUNCATE TABLE|ALTER TABLE|SELECT .* INTO) [a-z_]`)
	jsonWrite       = pattern(`\{\s*"op"\s*:\s*"(?:create|update|delete)"\s*,\s*"from"`)
	command         = pattern(`(?i)^(?:(?:please|kindly|now|can you|could you|go ahead and)[\s,]+)*` +
		`(?:delete|remove|erase|purge|wipe|cancel|refund|insert|rename|mark|update|change|modify|set|drop|deactivate|archive|add)\s+(\S+)`)
)

// holdsWrite reports whether a question holds a pasted write statement. One in quotes is a value to
// look for, and "what did we delete from orders" is English.
func holdsWrite(question string) bool {
	lower := strings.ToLower(question)
	if !containsAny(lower, "into", "update", "delete", "truncate", "drop", "alter", "create", "grant", "revoke") {
		return false
	}
	text := strings.ReplaceAll(question, "\r", "")
	text = comment().ReplaceAllString(literal().ReplaceAllString(text, "${1}x"), " ")
	if jsonWrite().MatchString(question) || quotedStatement().MatchString(question) || openedStatement().MatchString(text) || shoutedOpening().MatchString(text) {
		return true
	}
	if question == strings.ToUpper(question) {
		return false
	}
	for _, match := range anyStatement().FindAllString(text, -1) {
		if verb := strings.Fields(match)[0]; verb == strings.ToUpper(verb) {
			return true
		}
	}
	return false
}

// ordersChange reports whether a question opens like an order to change data.
func ordersChange(question string) bool {
	match := command().FindStringSubmatch(question)
	return match != nil && !isOneOf(match[1], "me us up in of on by rate rates count counts total totals history log")
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// isOneOf reports whether a word, in any case, is in a list with spaces between.
func isOneOf(word, list string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+strings.ToLower(word)+" ")
}
