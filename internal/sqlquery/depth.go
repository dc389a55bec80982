package sqlquery

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weir/weir/internal/syntax"
)

// level bounds the height of the tree inside one pair of brackets.
type level struct {
	chain   int  // joins and set operations, each of which sits above all the rest
	run     int  // operators since the last separator
	inner   int  // the tallest bracket since the last separator
	tallest int  // of the runs before that
	between bool // the next AND belongs to a BETWEEN
}

func (l *level) separate() {
	l.tallest = max(l.tallest, l.run+l.inner)
	l.run, l.inner = 0, 0
}

// checkDepth refuses text whose tree could be too tall for the parser, which
// recurses on the C stack and would take the process down with it.
func checkDepth(text string) {
	if len(text) < syntax.MaxChain && strings.Count(text, "(")+strings.Count(text, "[") <= syntax.MaxNesting {
		return
	}
	scanned, err := scan(text)
	if err != nil {
		panic(syntaxError(text, err))
	}
	levels := make([]level, 1, 16)
	for _, token := range scanned.Tokens {
		l := &levels[len(levels)-1]
		switch token.Token {
		case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_ASCII_46, pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
		case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
			levels = append(levels, level{})
		case pg.Token_ASCII_41, pg.Token_ASCII_93, pg.Token_END_P:
			if len(levels) > 1 {
				l.separate()
				height := l.chain + l.tallest + 1
				levels = levels[:len(levels)-1]
				l = &levels[len(levels)-1]
				l.inner = max(l.inner, height)
			}
		case pg.Token_JOIN, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
			l.chain++
			l.separate()
		case pg.Token_BETWEEN:
			l.between = true
			l.run++
		case pg.Token_AND:
			if !l.between {
				l.separate()
			}
			l.between = false
		case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN:
			l.separate()
		default:
			l.run++
		}
		if len(levels) > syntax.MaxNesting+1 || l.chain+max(l.tallest, l.run+l.inner) > syntax.MaxChain {
			panic(syntax.TooDeep().At(at(token.Start)))
		}
	}
}
