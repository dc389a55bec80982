package compute

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/pattern"
)

// scan reads a wall time by a pattern of to_date.
func scan(text, layout string) time.Time {
	pieces, unknown := pattern.Date(layout)
	if unknown != "" {
		panic(lacks("this pattern of a date"))
	}
	fields := map[string]int64{"YYYY": 1, "MM": 1, "DD": 1}
	for i, piece := range pieces {
		if text = strings.TrimLeft(text, " "); text == "" {
			break
		}
		if piece.Field == "" {
			text = skip(text, piece.Text)
			continue
		}
		width := 9 // a number ends at the separator after it
		if i+1 < len(pieces) && pieces[i+1].Width() > 0 {
			width = piece.Width()
		}
		text = scanField(text, piece, width, fields)
	}
	hour, twelve := fields["HH12"]
	if _, halves := fields["PM"]; halves && !twelve {
		hour, twelve = fields["HH24"]
	}
	if need(!twelve || hour >= 1 && hour <= 12, badMoment); twelve {
		fields["HH24"] = hour%12 + 12*fields["PM"]
	}
	need(fields["HH24"] < 24 && fields["MI"] < 60 && fields["SS"] < 60 && fields["US"] < 1e6, momentRange)
	since := ((fields["HH24"]*60+fields["MI"])*60+fields["SS"])*1e6 + fields["US"]
	return makeDate(fields["YYYY"], fields["MM"], fields["DD"]).Add(time.Duration(since) * time.Microsecond)
}

var word = regexp.MustCompile(`^[\pL\pN]`)

// skip passes over a pattern's own text, in which any separator stands for any other, or for none.
func skip(text, literal string) string {
	for _, r := range strings.TrimSpace(literal) {
		if word.MatchString(string(r)) || !word.MatchString(text) {
			text = text[len(left(text, 1)):]
		}
	}
	return text
}

func scanField(text string, piece pattern.Piece, width int, fields map[string]int64) (rest string) {
	named := func(field string, first int64, names ...string) string {
		for i, name := range names {
			if len(piece.Field) <= 3 {
				name = name[:min(len(name), 3)]
			}
			if len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) {
				fields[field] = first + int64(i)
				return text[len(name):]
			}
		}
		need(false, badMoment)
		return ""
	}
	switch piece.Field {
	case "MON", "MONTH":
		return named("MM", 1, strings.Fields("January February March April May June July August September October November December")...)
	case "AM", "PM":
		return named("PM", 0, "AM", "PM")
	}
	digits := left(text[:len(text)-len(strings.TrimLeft(text, "0123456789"))], int64(width))
	n, err := strconv.ParseInt(digits, 10, 64)
	switch field := piece.Field; field {
	case "YYYY", "MM", "DD", "HH24", "HH12", "MI", "SS":
		fields[field] = n
	case "HH":
		fields["HH12"] = n
	case "YY":
		if fields["YYYY"] = n; n < 100 {
			fields["YYYY"] = 1970 + (n+30)%100
		}
	case "MS", "US":
		need(len(digits) <= piece.Width(), momentRange)
		fields["US"], _ = strconv.ParseInt((digits + "000000")[:6], 10, 64)
	default:
		panic(lacks("reading a date by " + field))
	}
	need(err == nil, badMoment)
	text = text[len(digits):]
	return text[min(len(piece.Ordinal), len(text)):]
}

var numberPattern = regexp.MustCompile(`^(FM)?([90][90,G]*)(?:([.D])([90]+))?$`)

// formatNumber is to_char for patterns of digits, commas and a point.
func formatNumber(c *Call) any {
	parts := numberPattern.FindStringSubmatch(strings.ToUpper(c.text(1)))
	if parts == nil {
		panic(lacks("this pattern of a number").Hintf("use only FM, 9, 0, commas and a point, as in 'FM999,990.00'"))
	}
	trim, places, decimals := parts[1] != "", strings.ReplaceAll(parts[2], "G", ","), parts[4]
	n := convertNumber(c.Args[0], c.Types[0].Kind, core.Numeric).(decimal.Decimal)
	if f, isFloat := c.Args[0].(float64); isFloat {
		n = decimal.RequireFromString(strconv.FormatFloat(f, 'f', len(decimals), 64))
	}
	n = n.Round(int32(len(decimals)))
	whole, fraction, _ := strings.Cut(n.Abs().StringFixed(int32(len(decimals))), ".")
	if whole == "0" && decimals != "" {
		whole = ""
	}
	if room := len(places) - strings.Count(places, ","); len(whole) > room {
		whole, fraction = strings.Repeat("#", room), strings.Repeat("#", len(decimals))
	}
	text := ""
	for i := len(places) - 1; i >= 0 && (whole != "" || strings.Contains(places[:i+1], "0")); i-- {
		switch {
		case places[i] == ',':
			text = "," + text
		case whole == "":
			text = "0" + text
		default:
			text, whole = whole[len(whole)-1:]+text, whole[:len(whole)-1]
		}
	}
	if trim {
		kept := strings.LastIndexByte(decimals, '0') + 1
		if fraction = fraction[:kept] + strings.TrimRight(fraction[kept:], "0"); text == "" && fraction == "" {
			text = "0"
		}
	}
	if n.IsNegative() {
		text = "-" + text
	}
	if !trim {
		text = pad(text, int64(len(places)+1), " ", true)
	}
	if decimals != "" {
		text += "." + fraction
	}
	return text
}
