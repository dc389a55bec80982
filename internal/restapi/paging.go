package restapi

import (
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/core"
)

// partial reports whether a reply may be one page of a longer list. No standard says so, and a
// total over one page is a wrong number, so any usual sign counts: in the request, a header or the body.
func partial(reply *Reply, resp *http.Response, req *request) bool {
	p := paging{table: &reply.Table}
	for _, params := range []url.Values{req.given, req.forced} {
		for name := range params {
			p.read(name, params.Get(name), true)
		}
	}
	for name := range resp.Header {
		if rest, ok := strings.CutPrefix(name, "X-"); ok && !has(rest, "rate") || has(name, "total") {
			p.read(strings.TrimPrefix(rest, "Pagination-"), resp.Header.Get(name), false)
		}
	}
	for _, link := range resp.Header.Values("Link") {
		for _, param := range strings.Split(link, ";")[1:] {
			relation, _, _ := strings.Cut(param, ",")
			p.more = p.more || has(relation, "next", "prev")
		}
	}
	if _, total, ok := strings.Cut(resp.Header.Get("Content-Range"), "/"); ok {
		p.read("total_count", total, false)
	}
	p.walk(jsontext.Value(reply.Rest), maxFlatten)
	return resp.StatusCode == http.StatusPartialContent || p.more || p.full && !p.last
}

type paging struct {
	table *core.Result
	more  bool // there are rows before or after these
	full  bool // the page is as long as its limit
	last  bool // the API says that nothing follows
}

func (p *paging) walk(v jsontext.Value, depth int) {
	if v.Kind() != '{' {
		return
	}
	for _, m := range members(v) {
		p.read(m.name, unquote(m.value), false)
		if depth > 0 {
			p.walk(m.value, depth-1)
		}
	}
}

func (p *paging) read(name, value string, asked bool) {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	rows := len(p.table.Rows)
	n, err := strconv.Atoi(value)
	isNumber := err == nil
	isSet := !slices.Contains([]string{"", "null", "false", "0", "{}", "[]"}, strings.ToLower(value))

	switch name {
	case "more", "hasmore", "hasnext", "hasnextpage", "moreresults", "next", "nextpage", "nextpageurl", "nexturl", "nextlink",
		"odatanextlink", "nextcursor", "nexttoken", "nextpagetoken", "nextoffset", "nextrecordsurl", "nextpageuri":
		p.more, p.last = p.more || isSet, p.last || !isSet
	case "prev", "previous", "prevpage", "previouspage", "prevpageurl", "hasprevious", "haspreviouspage", "truncated", "istruncated",
		"incompleteresults", "partial", "cursor", "pagecursor", "pagetoken", "continuation", "continuationtoken", "marker",
		"lastevaluatedkey", "offset", "pageoffset", "skip", "startat", "startingafter", "endingbefore", "sinceid", "afterid", "pageafter":
		p.more = p.more || isSet
	case "after", "before", "start":
		// With a date these filter; otherwise they page.
		kind := kindOf(quote(value))
		p.more = p.more || isSet && !kind.Type().IsMoment() && (asked || name == "after")
	case "done", "last", "islast", "islastpage", "complete":
		p.more = p.more || value == "false"
	case "page", "pagenumber", "currentpage", "pages", "totalpages", "pagecount", "lastpage", "numpages":
		p.more = p.more || isNumber && n > 1
	case "total", "count", "totalcount", "totalitems", "totalresults", "totalrecords", "totalelements", "totalentries", "totalsize", "totalrows", "odatacount", "wptotal":
		p.more = p.more || isNumber && n > rows && (name != "total" || !p.isSum(n))
		p.last = p.last || isNumber && n == rows && name != "count"
	case "limit", "perpage", "pagesize", "pagelimit", "size", "maxresults", "top", "first", "take":
		p.full = p.full || isNumber && n > 0 && rows >= n
	}
	p.full = p.full || asked && name == "count" && isNumber && rows >= n
}

// isSum tells a total of amounts from a total of rows.
func (p *paging) isSum(n int) bool {
	for at, column := range p.table.Columns {
		sum := 0.0
		for _, row := range p.table.Rows {
			text, _ := scalar(row[at])
			f, _ := strconv.ParseFloat(text, 64)
			sum += f
		}
		if has(column.Name, "amount", "total", "price") && math.Abs(sum-float64(n)) < 1e-6 {
			return true
		}
	}
	return false
}
