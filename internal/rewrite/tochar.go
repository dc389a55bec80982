package rewrite

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/pattern"
	"github.com/weir/weir/internal/plan"
)

// numberFields are the number, over a timestamp a, that each of to_char's fields stands for.
var numberFields = map[string]string{
	"YYYY": "[year]", "YYY": "[year] % 1000", "YY": "[year] % 100", "Y": "[year] % 10", "IYYY": "[isoyear]",
	"Q": "[quarter]", "MM": "[month]", "IW": "[week]", "WW": "([doy] + 6) / 7", "W": "([day] + 6) / 7",
	"DDD": "[doy]", "DD": "[day]", "D": "[dow] + 1", "ID": "[isodow]",
	"HH24": "[hour]", "HH12": "([hour] + 11) % 12 + 1", "HH": "([hour] + 11) % 12 + 1", "MI": "[minute]",
	"SS": "[microsecond] / 1000000", "MS": "[microsecond] / 1000 % 1000", "US": "[microsecond] % 1000000",
}

const (
	monthNames = "'January  February March    April    May      June     July     August   SeptemberOctober  November December '"
	dayNames   = "'Sunday   Monday   Tuesday  WednesdayThursday Friday   Saturday '"
)

var nameFields = map[string]string{
	"MONTH": "substr(" + monthNames + ", [month] * 9 - 8, 9)", "MON": "substr(" + monthNames + ", [month] * 9 - 8, 3)",
	"DAY": "substr(" + dayNames + ", [dow] * 9 + 1, 9)", "DY": "substr(" + dayNames + ", [dow] * 9 + 1, 3)",
	"AM": "substr('AMPM', [hour] / 12 * 2 + 1, 2)", "PM": "substr('AMPM', [hour] / 12 * 2 + 1, 2)",
}

var extracts = strings.NewReplacer("[", "extract(", "]", " FROM a)::int")

// toChar is the definition of to_char with a constant pattern. The pattern's own text becomes arguments, and so parameters.
func toChar(e *plan.Expr) (sql string, args []*plan.Expr) {
	text, constant := Constant(e.Args[1])
	pieces, unknown := pattern.Date(text)
	if !constant || unknown != "" || len(pieces) == 0 || len(pieces) > 50 {
		panic(Lacks(e.Pos, "to_char with "+cmp.Or(unknown, "this pattern")).Hintf("use a constant pattern such as 'YYYY-MM-DD HH24:MI:SS', with any words in double quotes"))
	}
	args = []*plan.Expr{Cast(e.Args[0], core.Timestamp.Type())}
	var parts []string
	for _, piece := range pieces {
		if piece.Field == "" {
			parts, args = append(parts, argumentName(len(args))), append(args, Value(core.Text, piece.Text))
		} else {
			parts = append(parts, extracts.Replace(field(piece)))
		}
	}
	if sql = strings.Join(parts, " || "); len(parts) == len(args)-1 {
		sql = "CASE WHEN a IS NOT NULL THEN " + sql + " END"
	}
	return sql, args
}

func field(piece pattern.Piece) string {
	if sql, isName := nameFields[piece.Field]; isName {
		if piece.Trim {
			sql = "rtrim(" + sql + ")"
		}
		switch piece.Text {
		case piece.Field:
			return "upper(" + sql + ")"
		case strings.ToLower(piece.Field):
			return "lower(" + sql + ")"
		}
		return sql
	}
	number := "(" + numberFields[piece.Field] + ")"
	sql := number + "::text"
	if !piece.Trim || piece.Field == "MS" || piece.Field == "US" {
		sql = fmt.Sprintf("lpad(%s, %d, '0')", sql, piece.Width())
	}
	if piece.Ordinal != "" {
		endings := "'thstndrdthththththth'"
		if piece.Ordinal == "TH" {
			endings = strings.ToUpper(endings)
		}
		sql += fmt.Sprintf(" || substr(%s, CASE WHEN %s / 10 %% 10 = 1 THEN 1 ELSE %[2]s %% 10 * 2 + 1 END, 2)", endings, number)
	}
	return sql
}
