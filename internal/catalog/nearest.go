package catalog

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest is the position of the item whose name a mistaken one most likely meant, or -1.
func Nearest[T any](mistaken string, items []T, name func(T) string) int {
	mistaken = strings.ToLower(mistaken)
	limit := min(len(mistaken)/3, 3)
	best, least := -1, limit+2
	for i, item := range items {
		candidate := strings.ToLower(name(item))
		distance := least
		if gap := len(candidate) - len(mistaken); max(gap, -gap) <= limit {
			d := levenshtein.ComputeDistance(mistaken, candidate)
			if d == 2 && sortedLetters(mistaken) == sortedLetters(candidate) {
				d = 1 // two letters swapped are one slip
			}
			if d <= limit {
				distance = d
			}
		}
		// A name inside another is a weaker guess than any typing slip.
		if min(len(mistaken), len(candidate)) > 3 && (strings.Contains(candidate, mistaken) || strings.Contains(mistaken, candidate)) {
			distance = min(distance, limit+1)
		}
		if distance < least {
			best, least = i, distance
		}
	}
	return best
}

func sortedLetters(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
