package compute

import (
	"math"
	"math/big"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/weir/weir/internal/core"
)

// maxDigits bounds a decimal, so that no one call takes long.
const maxDigits = 20_000

var numberFuncs = map[string]Func{
	"greatest": extreme(1),
	"least":    extreme(-1),

	"/(int, int)": func(c *Call) any {
		need(c.int(1) != 0, divisionByZero)
		need(c.int(0) != math.MinInt64 || c.int(1) != -1, outOfRange)
		return c.int(0) / c.int(1)
	},
	"%(int, int)": func(c *Call) any {
		need(c.int(1) != 0, divisionByZero)
		return c.int(0) % c.int(1)
	},
	"<<":  func(c *Call) any { return wrapInteger(c.int(0)<<shift(c), c.Result.Kind) },
	">>":  func(c *Call) any { return c.int(0) >> shift(c) },
	"gcd": func(c *Call) any { return convertNumber(gcd(c), core.Numeric, c.Result.Kind) },
	"lcm": func(c *Call) any {
		if c.int(0) == 0 || c.int(1) == 0 {
			return int64(0)
		}
		return convertNumber(decimal.NewFromInt(c.int(0)).Mul(decimal.NewFromInt(c.int(1))).Abs().Div(gcd(c)), core.Numeric, c.Result.Kind)
	},
	"factorial": of1(func(n int64) decimal.Decimal {
		need(n >= 0 && n <= 5000, outOfRange)
		return decimal.NewFromBigInt(new(big.Int).MulRange(1, n), 0)
	}),

	"+(numeric, numeric)": of2(decimal.Decimal.Add),
	"-(numeric, numeric)": of2(decimal.Decimal.Sub),
	"-(numeric)":          of1(decimal.Decimal.Neg),
	"*(numeric, numeric)": of2(multiply),
	"/(numeric, numeric)": of2(divide),
	"%(numeric, numeric)": of2(func(a, b decimal.Decimal) decimal.Decimal {
		need(!b.IsZero(), divisionByZero)
		return a.Mod(b).Round(max(scale(a), scale(b)))
	}),
	"abs(numeric)":        of1(decimal.Decimal.Abs),
	"sign(numeric)":       of1(func(d decimal.Decimal) decimal.Decimal { return decimal.NewFromInt(int64(d.Sign())) }),
	"ceil(numeric)":       of1(decimal.Decimal.Ceil),
	"floor(numeric)":      of1(decimal.Decimal.Floor),
	"round(numeric, ...)": func(c *Call) any { return c.Args[0].(decimal.Decimal).Round(places(c)) },
	"trunc(numeric, ...)": func(c *Call) any { return c.Args[0].(decimal.Decimal).RoundDown(places(c)).Round(places(c)) },
	"scale":               of1(func(d decimal.Decimal) int64 { return int64(scale(d)) }),
	"trim_scale":          of1(trimScale),
	"sqrt(numeric)":       of1(squareRoot),
	"exp(numeric)":        of1(func(d decimal.Decimal) decimal.Decimal { return inexact(math.Exp(d.InexactFloat64())) }),
	"ln(numeric)":         of1(func(d decimal.Decimal) decimal.Decimal { return inexact(ln(d.InexactFloat64())) }),
	"log(numeric)":        of1(func(d decimal.Decimal) decimal.Decimal { return inexact(log10(d.InexactFloat64())) }),
	"log(numeric, numeric)": of2(func(base, d decimal.Decimal) decimal.Decimal {
		need(ln(base.InexactFloat64()) != 0, divisionByZero)
		return inexact(ln(d.InexactFloat64()) / ln(base.InexactFloat64()))
	}),
	"power(numeric, numeric)": of2(func(a, b decimal.Decimal) decimal.Decimal {
		if !b.IsInteger() || b.Abs().InexactFloat64()*float64(a.NumDigits()+int(scale(a))) > maxDigits || a.IsZero() {
			return inexact(power(a.InexactFloat64(), b.InexactFloat64()))
		}
		whole, _ := a.PowBigInt(b.Abs().BigInt())
		if b.IsNegative() {
			return divide(decimal.NewFromInt(1), whole)
		}
		return whole.Round(max(16, scale(a)))
	}),

	"/(float, float)": func(c *Call) any {
		need(c.float(1) != 0, divisionByZero)
		return fitFloat(c.float(0)/c.float(1), c.Result.Kind)
	},
	"power(float, float)": of2(power),
	"sign(float)":         of1(func(f float64) float64 { return float64(Compare(f, 0.0)) }),
	"round(float)":        of1(math.RoundToEven),
	"trunc(float)":        of1(math.Trunc),
	"ceil(float)":         of1(math.Ceil),
	"floor(float)":        of1(math.Floor),
	"sqrt(float)":         of1(func(f float64) float64 { need(f >= 0, badPower); return math.Sqrt(f) }),
	"ln(float)":           of1(ln),
	"log(float)":          of1(log10),
	"pi":                  func(*Call) any { return math.Pi },
	"atan2":               of2(math.Atan2),
	"exp(float)":          finite(math.Exp), "cbrt": finite(math.Cbrt),
	"sin": finite(math.Sin), "cos": finite(math.Cos), "tan": finite(math.Tan),
	"asin": finite(math.Asin), "acos": finite(math.Acos), "atan": finite(math.Atan),
	"sinh": finite(math.Sinh), "cosh": finite(math.Cosh), "tanh": finite(math.Tanh),
}

func extreme(sign int) Func {
	return func(c *Call) (best any) {
		for _, v := range c.Args {
			if v != nil && (best == nil || Compare(v, best) == sign) {
				best = v
			}
		}
		return best
	}
}

// shift is the distance as the processor takes it.
func shift(c *Call) int64 {
	if c.Result.Kind == core.Int8 {
		return c.int(1) & 63
	}
	return c.int(1) & 31
}

func gcd(c *Call) decimal.Decimal {
	return decimal.NewFromBigInt(new(big.Int).GCD(nil, nil, big.NewInt(c.int(0)), big.NewInt(c.int(1))), 0)
}

func finite(f func(float64) float64) Func {
	return of1(func(x float64) float64 { return fitFloat(f(x), core.Float8) })
}

func ln(f float64) float64 {
	need(f > 0, badLogarithm)
	return math.Log(f)
}

// log10 is whole for a power of ten, which math.Log10's is not always.
func log10(f float64) float64 {
	log := ln(f) / math.Ln10
	if whole := math.Round(log); math.Pow10(int(whole)) == f {
		return whole
	}
	return log
}

func power(a, b float64) float64 {
	need((a != 0 || b >= 0) && (a >= 0 || b == math.Trunc(b)), badPower)
	return fitFloat(math.Pow(a, b), core.Float8)
}

// inexact is a decimal with the 15 digits that a float is good for.
func inexact(f float64) decimal.Decimal {
	return convertNumber(f, core.Float8, core.Numeric).(decimal.Decimal)
}

func scale(d decimal.Decimal) int32 { return max(0, -d.Exponent()) }

func trimScale(d decimal.Decimal) decimal.Decimal { return decimal.RequireFromString(d.String()) }

func places(c *Call) int32 { return int32(max(-2000, min(optional(c, 1, int64(0)), 2000))) }

func multiply(a, b decimal.Decimal) decimal.Decimal {
	product := a.Round(scale(a)).Mul(b.Round(scale(b)))
	need(scale(product) < maxDigits && product.Coefficient().BitLen() < maxDigits*4, outOfRange)
	return product
}

// divide gives the digits that PostgreSQL does: at least 16 that count, reckoned in its groups of four.
func divide(a, b decimal.Decimal) decimal.Decimal {
	need(!b.IsZero(), divisionByZero)
	weightA, firstA := leading(a)
	weightB, firstB := leading(b)
	weight := weightA - weightB
	if firstA <= firstB {
		weight--
	}
	return a.DivRound(b, min(max(16-4*weight, scale(a), scale(b)), 1000))
}

// leading is the position and the value of a decimal's first digit in base 10,000.
func leading(d decimal.Decimal) (weight int32, first int64) {
	if d.IsZero() {
		return 0, 0
	}
	digits := d.Abs().Coefficient().String()
	exponent := int64(len(digits)) + int64(d.Exponent()) - 1
	first, _ = strconv.ParseInt((digits + "000")[:floorMod(exponent, 4)+1], 10, 64)
	return int32(floorDiv(exponent, 4)), first
}

func squareRoot(d decimal.Decimal) decimal.Decimal {
	need(!d.IsNegative(), badPower)
	weight, _ := leading(d)
	digits := min(max(15-2*weight, scale(d)), 1000)
	root := new(big.Int).Sqrt(d.Shift(2*digits + 2).BigInt())
	return decimal.NewFromBigInt(root, -digits-1).Round(digits)
}

func floorMod(a, b int64) int64 { return (a%b + b) % b }

func floorDiv(a, b int64) int64 { return (a - floorMod(a, b)) / b }
