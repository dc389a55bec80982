package figures

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

// fit is how well a fact backs a mention.
type fit int

const (
	no fit = iota
	rounded
	exact
)

var (
	about    = pattern(`(?:\b(?:about|around|roughly|approximately|approx\.?|circa|some|close to|nearly|almost)|[~≈])\s*(?:[a-z]{3} )?$`)
	above    = pattern(`(?:\b(?:over|above|more than|at least|exceed(?:s|ed|ing)?|greater than)|[>≥])\s*(?:[a-z]{3} )?$`)
	below    = pattern(`(?:\b(?:under|below|less than|fewer than|at most|up to)|[<≤])\s*(?:[a-z]{3} )?$`)
	downward = pattern(`\b(?:down|f[ae]ll|drop|decreas|declin|lower|less|fewer|los[st]|negative|minus|below|behind|short|shr[aiu]nk|reduc|dip|deficit|refund|owe|overdrawn)|[↓▼]`)
	upward   = pattern(`\b(?:up|rose|risen|grew|grown|growth of|increased?|gain(?:ed)?)(?: by| of)?(?: about)? $|\+$`)
	share    = pattern(`pct|percent|share|rate|ratio|margin|discount|%`)
	amount   = pattern(`^(?:total_)?(?:revenue|total|sum|amount|price|cost|sales)$`)
	ofAmount = pattern(`(?i)\bsum\b|\b(?:avg|min|max)\((?:\w+\.)?(?:revenue|total|amount|price|cost)\)`)
	divides  = pattern(`(?i)/|\bdiv|\bavg\(\s*(?:case|\()|_rank|cume_dist`)
	average  = pattern(`avg|average|mean|median`)
	inPct    = pattern(`pct|percent|%`)
	times100 = pattern(`\b100(?:\.0*)?(?:::\w+)?\s*\*|\*\s*100\b`)
	counting = pattern(`\b(?:are|were|have|has|had|found|got|with|across|only|total of) $`)
	neighbor = pattern(`[\pL\d]+[^\pL\d]{0,2}$`)
	follower = pattern(`^[^\pL\d]{0,2}[\pL\d]+`)
)

// tone is what the words around a number allow.
type tone struct{ about, above, below, down, quantity bool }

// prepare works out once what every comparison needs.
func (m *mention) prepare() {
	for i, r := range m.readings {
		m.readings[i].rough, _ = r.value.Float64()
	}
	m.tone = tone{
		about:    about().MatchString(m.before),
		above:    above().MatchString(m.before) || strings.HasPrefix(m.after, "+"),
		below:    below().MatchString(m.before),
		quantity: m.money || m.percent || counting().MatchString(m.before) && nouns(m.after) != nil,
		// "fell 5%" and the accountant's "(5)" both say -5.
		down: (downward().MatchString(m.before+" "+m.after) || m.money && strings.HasSuffix(m.before, "(")) && !upward().MatchString(m.before),
	}
}

// fit compares a mention with a fact from the given query.
func (m mention) fit(x fact, query string) fit {
	switch {
	case m.moments != nil:
		if m.isOneOf(x.moments) {
			return exact
		}
		return no
	case m.isYearOf(x.moments):
		return rounded
	case m.tone.quantity && x.integer && (x.name == "id" || strings.HasSuffix(x.name, "_id")):
		return no // order 3 does not make three of anything
	case x.value == nil:
		if slices.ContainsFunc(x.words, m.quotes) {
			return exact
		}
		return no
	}
	best := no
	for _, r := range m.readings {
		written := r.rough
		for _, power := range [...]int{0, 2, -2} {
			have := math.Abs(x.rough) * math.Pow10(power)
			if math.Abs(have-math.Abs(written)) > math.Pow10(r.exponent)+0.2*math.Abs(written) || !m.mayScale(x, power, query) {
				continue
			}
			value := new(big.Rat).Mul(x.value, tenTo(power))
			if value.Sign() < 0 && r.value.Sign() > 0 && m.tone.down {
				value.Neg(value)
			}
			f := m.compare(r, value, x.integer && power == 0)
			// Nearly any result has something that rounds to a lone digit, which is mostly a count.
			if f == exact || !m.plain || written >= 10 || m.tone.about || m.tone.above || m.tone.below || average().MatchString(x.name) {
				best = max(best, f)
			}
		}
	}
	return best
}

// mayScale reports whether the mention may be the fact times 10^power: a ratio as a percentage, or cents as money.
func (m mention) mayScale(x fact, power int, query string) bool {
	switch {
	case !m.percent:
		return power == 0 && !x.percent || power == -2 && strings.Contains(x.name, "cents")
	case x.percent:
		return power == 0
	}
	// Neither a count nor a price of 50 is 50%, and adding up makes no share without a division.
	isAmount := x.integer || amount().MatchString(x.name) || ofAmount().MatchString(query) && !divides().MatchString(query)
	mayBeShare := !isAmount || share().MatchString(x.name)
	if power == 0 {
		return mayBeShare || times100().MatchString(query)
	}
	return power == 2 && mayBeShare && (!inPct().MatchString(x.name) || !times100().MatchString(query))
}

func (m mention) compare(r reading, value *big.Rat, integer bool) fit {
	difference := new(big.Rat).Sub(value, r.value)
	sign := difference.Sign()
	within := func(power int, part int64) bool {
		return new(big.Rat).Mul(new(big.Rat).Abs(difference), big.NewRat(part, 1)).Cmp(tenTo(power)) <= 0
	}
	switch {
	case sign == 0:
		return exact
	case r.strict, m.plain && r.value.Sign() == 0:
		return no
	case within(r.exponent, 2):
		return rounded
	}

	// Zeros at the end may be rounding too, if the words say so, or if enough digits stay for chance to be unlikely.
	steps := new(big.Rat).Quo(r.value, tenTo(r.exponent)).Num().String()
	kept := strings.TrimRight(steps, "0")
	zeros := 0
	if !r.decimals {
		zeros = len(steps) - len(kept)
	}
	off, _ := difference.Float64()
	bounded := (m.tone.above && sign > 0 || m.tone.below && sign < 0) && within(r.exponent+zeros, 1)
	hedged := (m.tone.about || !integer && zeros >= 2 && len(kept) >= 3) && within(r.exponent+zeros, 2)
	if (bounded || hedged) && math.Abs(off) <= 0.1*math.Abs(r.rough) {
		return rounded
	}
	return no
}

// equals reports whether two mentions say the same, with no rounding.
func (m mention) equals(other mention) bool {
	return m.isOneOf(other.moments) || m.isYearOf(other.moments) || slices.ContainsFunc(m.readings, func(a reading) bool {
		return slices.ContainsFunc(other.readings, func(b reading) bool { return !b.strict && a.value.Cmp(b.value) == 0 })
	})
}

// quotes reports whether the mention repeats a number from prose. "Customer 17" does not back "17 orders".
func (m mention) quotes(word mention) bool {
	if !m.equals(word) && m.text != word.text || m.percent != word.percent {
		return false
	}
	before, after := neighbor().FindString(word.before), follower().FindString(word.after)
	return len(word.text) >= 4 || word.percent || word.money ||
		before != "" && strings.HasSuffix(m.before, before) || after != "" && strings.HasPrefix(m.after, after)
}

func (m mention) isOneOf(moments []moment) bool {
	return slices.ContainsFunc(m.moments, func(when moment) bool { return slices.ContainsFunc(moments, when.within) })
}

func (m mention) isYearOf(moments []moment) bool {
	return m.plain && len(m.text) == 4 && slices.ContainsFunc(moments, func(when moment) bool { return m.isCount(when[0]) })
}

func (m mention) isCount(n int) bool {
	return m.plain && len(m.readings) > 0 && m.readings[0].value.Cmp(big.NewRat(int64(n), 1)) == 0
}
