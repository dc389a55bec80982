package action_test

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/action"
	"github.com/weir/weir/internal/compile"
	"github.com/weir/weir/internal/core"
)

// A term is a piece of GBNF, read from the printed text: a literal, a class, a rule, or choices of sequences.
type term struct {
	literal, rule string
	class         []string
	choices       [][]term
	min, max      int
}

var gbnfToken = regexp.MustCompile(`"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d+)?\}|[\w-]+|\S`)

func parseChoices(tokens *[]string) term {
	group := term{choices: [][]term{nil}, min: 1, max: 1}
	for len(*tokens) > 0 {
		token := (*tokens)[0]
		*tokens = (*tokens)[1:]
		sequence := &group.choices[len(group.choices)-1]
		repeat := func(least, most int) {
			(*sequence)[len(*sequence)-1].min, (*sequence)[len(*sequence)-1].max = least, most
		}
		next := term{min: 1, max: 1}
		switch token[0] {
		case ')':
			return group
		case '|':
			group.choices = append(group.choices, nil)
			continue
		case '?':
			repeat(0, 1)
			continue
		case '*':
			repeat(0, 1000)
			continue
		case '{':
			bounds := strings.Split(strings.Trim(token, "{}"), ",")
			repeat(must(strconv.Atoi(bounds[0])), must(strconv.Atoi(bounds[len(bounds)-1])))
			continue
		case '(':
			next = parseChoices(tokens)
		case '"':
			next.literal = must(strconv.Unquote(token))
		case '[':
			next.class = regexp.MustCompile(token).FindAllString(`abcnxyz0123456789_ "\é`, -1)
		default:
			next.rule = token
		}
		*sequence = append(*sequence, next)
	}
	return group
}

type walker struct {
	rules  map[string]term
	cost   map[string]int // the least depth in which each rule can end
	random *rand.Rand
	out    strings.Builder
}

func newWalker(grammar string) *walker {
	w := &walker{rules: map[string]term{}, cost: map[string]int{}, random: rand.New(rand.NewPCG(1, 2))}
	for line := range strings.Lines(grammar) {
		name, body, _ := strings.Cut(line, " ::= ")
		w.rules[name], w.cost[name] = parseChoices(new(gbnfToken.FindAllString(body, -1))), 1000
	}
	for range len(w.rules) {
		for name, rule := range w.rules {
			w.cost[name] = w.depth(rule)
		}
	}
	return w
}

func (w *walker) depth(sequence ...term) (deepest int) {
	for _, t := range sequence {
		depth := 0
		if t.rule != "" {
			depth = w.cost[t.rule] + 1
		} else if t.choices != nil {
			depth = 1000
			for _, choice := range t.choices {
				depth = min(depth, w.depth(choice...))
			}
		}
		deepest = max(deepest, depth*min(t.min, 1))
	}
	return deepest
}

// walk chooses evenly among what can end within room rules, and takes each optional repeat one time in three.
func (w *walker) walk(t term, room int) {
	once := t
	once.min = 1
	for n := 0; n < t.min || n < t.max && w.random.IntN(3) == 0 && w.depth(once) <= room; n++ {
		switch {
		case t.rule != "":
			w.walk(w.rules[t.rule], room-1)
		case t.class != nil:
			w.out.WriteString(t.class[w.random.IntN(len(t.class))])
		case t.choices != nil:
			for {
				if choice := t.choices[w.random.IntN(len(t.choices))]; w.depth(choice...) <= room {
					for _, part := range choice {
						w.walk(part, room)
					}
					break
				}
			}
		default:
			w.out.WriteString(t.literal)
		}
	}
}

func TestRandomWalks(t *testing.T) {
	h, env := exampleHandles(t)
	h.Constants()
	h.List(action.QuestionValues("In 2024, within 3 days?", today))
	w := newWalker(h.Grammar(action.Query))
	schema := h.Schema(action.Query)
	const walks = 10_000
	outcomes := map[weir.Code]int{}
	for i := range walks {
		w.out.Reset()
		w.walk(w.rules["root"], w.cost["root"]+i%6)
		text := []byte(w.out.String())
		if i%200 == 0 {
			if err := validate(schema, text); err != nil {
				t.Fatalf("the grammar allows what the schema does not: %s", text)
			}
		}
		a, err := h.Read(text)
		if a == nil {
			t.Fatalf("not an action: %v\n%s", err, text)
		}
		if err == nil {
			_, err = compile.Tree(env, a.Query)
		}
		if err == nil {
			outcomes["compiles"]++
		} else if e := h.Reword("main", core.AsError(err)); e.Code.Refusal() && !realName.MatchString(e.Error()) {
			outcomes[e.Code]++
		} else {
			t.Fatalf("not a clean refusal: %v (%v)\n%s", e, e.Unwrap(), text)
		}
	}
	if t.Logf("of %d walks: %v", walks, outcomes); outcomes["compiles"] == 0 {
		t.Error("none compiles")
	}
}
