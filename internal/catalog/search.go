package catalog

import (
	"index/suffixarray"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
)

// What a word counts for, by where it stands.
const (
	inName          = 3.0
	inMetric        = 2.0
	inColumn        = 1.0
	inComment       = 1.0
	inLabel         = 0.8
	inColumnComment = 0.5
	inSchema        = 0.5
	// asPart is the share that a word keeps inside a longer one, as "customer" in "sbcustomer".
	asPart = 0.6
)

const (
	maxSearchWords = 64
	// The best few matches lend this share of their score to the tables that they join to.
	seeds    = 8
	lent     = 0.35
	maxShare = 12 // a key column that more tables have than this links none of them
)

// Index ranks the tables of one View by how well they match some words.
type Index struct {
	tables     []*Table
	postings   map[string][]posting // by stem
	vocabulary *suffixarray.Index   // of the stems in names, each between newlines
	neighbours [][]int32
}

type posting struct {
	table  int32
	weight float32
}

// Match is a table that a search found.
type Match struct {
	Table *Table
	Score float32
}

// NewIndex indexes the names, comments, enum labels and metrics of a view.
func NewIndex(v *View) *Index {
	x := &Index{tables: v.Tables, postings: map[string][]posting{}}
	stems := map[string][]string{} // of each name and comment, which tables often share
	inNames := map[string]bool{}
	for i, t := range v.Tables {
		add := func(text string, weight float32) []string {
			found, ok := stems[text]
			if !ok {
				found = stemsOf(text)
				stems[text] = found
			}
			for _, stem := range found {
				x.post(stem, int32(i), weight)
			}
			return found
		}
		// "orders" is a better match for the word than "orders_archive_2019" is.
		for _, stem := range add(t.Name, inName/float32(math.Sqrt(float64(max(len(Words(t.Name)), 1))))) {
			inNames[stem] = true
		}
		add(t.Schema, inSchema)
		add(t.Comment, inComment)
		for _, c := range t.Columns {
			for _, stem := range add(c.Name, inColumn) {
				inNames[stem] = true
			}
			add(c.Comment, inColumnComment)
			if c.Type.Def != nil {
				add(strings.Join(c.Type.Def.Labels, " "), inLabel)
			}
		}
		for _, m := range v.MetricsOf(t) {
			add(m.Name, inMetric)
			add(m.Description, inComment)
		}
	}
	vocabulary := []byte{'\n'}
	for stem := range inNames {
		vocabulary = append(append(vocabulary, stem...), '\n')
	}
	x.vocabulary = suffixarray.New(vocabulary)
	x.link()
	return x
}

// post keeps a word's best place in each table.
func (x *Index) post(stem string, table int32, weight float32) {
	list := x.postings[stem]
	if n := len(list); n > 0 && list[n-1].table == table {
		list[n-1].weight = max(list[n-1].weight, weight)
		return
	}
	x.postings[stem] = append(list, posting{table, weight})
}

// link joins tables by their relations and, since many databases declare none, by the key columns that they share.
func (x *Index) link() {
	x.neighbours = make([][]int32, len(x.tables))
	position := make(map[*Table]int32, len(x.tables))
	sharing := map[string][]int32{}
	for i, t := range x.tables {
		position[t] = int32(i)
		for _, c := range t.Columns {
			name := strings.ReplaceAll(strings.ToLower(c.Name), "_", "")
			if name == "id" {
				name = strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(t.Name), "s"), "_", "") + name
			}
			if strings.HasSuffix(name, "id") || strings.HasSuffix(name, "code") || strings.HasSuffix(name, "key") {
				sharing[name] = append(sharing[name], int32(i))
			}
		}
	}
	for i, t := range x.tables {
		for _, r := range t.Relations {
			x.neighbours[i] = append(x.neighbours[i], position[r.To])
		}
	}
	for _, tables := range sharing {
		if len(tables) <= maxShare {
			for _, i := range tables {
				x.neighbours[i] = append(x.neighbours[i], tables...)
			}
		}
	}
	for i, list := range x.neighbours {
		slices.Sort(list)
		x.neighbours[i] = slices.DeleteFunc(slices.Compact(list), func(j int32) bool { return int(j) == i })
	}
}

// Search gives the tables that match text, or that join to the best matches, best first.
func (x *Index) Search(text string) []Match {
	scores := make([]float32, len(x.tables))
	best := make([]float32, len(x.tables)) // for the word at hand
	stems := stemsOf(Cut(text, 4000))
	for _, stem := range stems[:min(len(stems), maxSearchWords)] {
		var touched []int32
		for word, share := range x.variants(stem) {
			for _, p := range x.postings[word] {
				if best[p.table] == 0 {
					touched = append(touched, p.table)
				}
				best[p.table] = max(best[p.table], p.weight*share)
			}
		}
		rarity := float32(math.Log(1 + float64(len(x.tables))/float64(len(touched)+1)))
		for _, i := range touched {
			scores[i] += best[i] * rarity
			best[i] = 0
		}
	}
	own := slices.Clone(scores)
	for range seeds {
		top := slices.Max(append(own, 0))
		if top == 0 {
			break
		}
		seed := slices.Index(own, top)
		own[seed] = 0
		for _, i := range x.neighbours[seed] {
			// The strongest loan counts whole and the others in part, so a table that bridges two matches gains most.
			best[i] += lent * top / (1 + 4*best[i]/top)
		}
	}
	// A positive float sorts as its bits do, so one integer holds a table's score and its position.
	text = strings.TrimSpace(text)
	var order []uint64
	for i, t := range x.tables {
		if scores[i] += best[i]; scores[i] == 0 {
			continue
		}
		if strings.EqualFold(t.Name, text) || strings.EqualFold(t.Label, text) {
			scores[i] += 1000 // a table that is asked for by its very name comes first
		}
		order = append(order, uint64(^math.Float32bits(scores[i]))<<32|uint64(i))
	}
	slices.Sort(order)
	matches := make([]Match, len(order))
	for n, packed := range order {
		matches[n] = Match{x.tables[uint32(packed)], scores[uint32(packed)]}
	}
	return matches
}

// variants are the indexed stems that may stand for this one, with the share that each counts for.
func (x *Index) variants(stem string) map[string]float32 {
	variants := map[string]float32{}
	if len(stem) >= 4 {
		all := x.vocabulary.Bytes()
		// Inside a longer word, the y of "daily" is not stemmed to i.
		for _, at := range x.vocabulary.Lookup([]byte(strings.TrimSuffix(stem, "i")), 200) {
			start, end := at, at
			for all[start-1] != '\n' {
				start--
			}
			for all[end] != '\n' {
				end++
			}
			variants[string(all[start:end])] = asPart
		}
		// Names abbreviate: "cust" for customer.
		for n := 4; n < min(len(stem), 20); n++ {
			variants[stem[:n]] = asPart
		}
	}
	variants[stem] = 1
	return variants
}

// stemsOf gives the distinct stems of the words in text. Common words count only where there is no other.
func stemsOf(text string) []string {
	all := Words(text)
	telling := slices.DeleteFunc(slices.Clone(all), english.IsStopWord)
	if len(telling) == 0 {
		telling = all
	}
	var stems []string
	seen := map[string]bool{}
	for _, word := range telling {
		if stem := english.Stem(word, true); !seen[stem] {
			stems, seen[stem] = append(stems, stem), true
		}
	}
	return stems
}

// Words splits prose, snake_case and camelCase into lower-case words. Each Han character is one.
func Words(text string) []string {
	var found []string
	runes := []rune(text)
	start := 0
	cut := func(end, next int) {
		if end > start {
			found = append(found, strings.ToLower(string(runes[start:end])))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			cut(i, i+1)
		case i == start:
		case unicode.Is(unicode.Han, r), unicode.IsDigit(r) != unicode.IsDigit(runes[i-1]),
			unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])):
			cut(i, i)
		}
	}
	cut(len(runes), 0)
	return found
}
