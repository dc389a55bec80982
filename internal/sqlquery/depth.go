package sqlquery

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/syntax"
)

// level bounds the height of the expressions inside one pair of brackets, or one CASE.
type level struct {
	isCase  bool
	run     int  // operators and keywords since the last separator
	inner   int  // the tallest bracket since the last separator
	tallest int  // of the runs before that
	between bool // the next AND belongs to a BETWEEN
}

func (l *level) height() int { return max(l.tallest, l.run+l.inner) }

func (l *level) separate() { l.tallest, l.run, l.inner = l.height(), 0, 0 }

type levels []level

func (ls levels) top() *level { return &ls[len(ls)-1] }

func (ls levels) close() levels {
	if len(ls) == 1 {
		return ls
	}
	outer := ls[:len(ls)-1]
	outer.top().inner = max(outer.top().inner, ls.top().height()+1)
	return outer
}

// checkDepth refuses text whose tree could be too tall for the parser, which recurses on the
// C stack and would take the process down with it. Any keyword can also be a name, after
// a dot or as a label, so no keyword is trusted to lower the count where it might be one.
func checkDepth(text string) {
	if len(text) < syntax.MaxChain && strings.Count(text, "(")+strings.Count(text, "[") <= syntax.MaxNesting {
		return
	}
	scanned, err := scan(text)
	if err != nil {
		panic(syntaxError(text, err))
	}
	open, joins, previous := make(levels, 1, 16), 0, pg.Token_NUL
	for _, token := range scanned.Tokens {
		kind := token.Token
		if kind == pg.Token_SQL_COMMENT || kind == pg.Token_C_COMMENT {
			continue
		}
		if token.KeywordKind != pg.KeywordKind_NO_KEYWORD && (previous == pg.Token_ASCII_46 || previous == pg.Token_AS) {
			kind = pg.Token_IDENT
		}
		switch l := open.top(); kind {
		case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_ASCII_46:
		case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
			open = append(open, level{isCase: kind == pg.Token_CASE})
		case pg.Token_END_P:
			if l.isCase {
				open = open.close()
			}
		case pg.Token_ASCII_41, pg.Token_ASCII_93:
			for open.top().isCase {
				open = open.close()
			}
			open = open.close()
		case pg.Token_JOIN:
			joins++
		case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
			joins++
			l.separate()
		case pg.Token_BETWEEN:
			l.between = true
			l.run++
		case pg.Token_AND:
			if !l.between {
				l.separate()
			}
			l.between = false
		case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN, pg.Token_ON:
			l.separate()
		default:
			mayBeName := token.KeywordKind == pg.KeywordKind_UNRESERVED_KEYWORD || token.KeywordKind == pg.KeywordKind_COL_NAME_KEYWORD
			if !mayBeName || kind == pg.Token_AT || kind == pg.Token_OPERATOR {
				l.run++
			}
		}
		if previous = token.Token; len(open) > syntax.MaxNesting+1 || joins > syntax.MaxChain || open.top().height() > syntax.MaxChain {
			panic(syntax.TooDeep().At(at(token.Start)))
		}
	}
}
