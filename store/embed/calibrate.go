package embed

import (
	"math"
	"math/rand/v2"
)

// A raw cosine means different things under different models, and any two long texts have a
// high one, just for being prose. Focus and Spread take both effects out, so that callers can
// state thresholds in standard deviations.

// blandProse has no subject: its vector is what all prose has in common.
const blandProse = "I think we should change the way this works. Please have a look and tell me what you find. " +
	"The system uses a new process for each part of the project."

// Focus removes from v, in place, what all prose has in common, and returns it as a unit vector
// or nil. The dot product of the result with an unrelated text's vector is near 0, give or take [Model.Spread].
func (m *Model) Focus(v []float32) []float32 {
	if len(m.head.Prose) == rowHead+len(v) {
		addQuantized(v, -float32(DotQuantized(v, m.head.Prose)), m.head.Prose)
	}
	return Unit(v)
}

// Spread is the standard deviation of the cosine of unrelated texts.
func (m *Model) Spread() float64 { return m.head.Spread }

// calibrate measures the model on texts of random tokens.
func (m *Model) calibrate() {
	const texts, tokens = 200, 12
	m.head.Prose = Quantize(nil, m.Embed(blandProse))
	random := rand.New(rand.NewPCG(1, 1))
	var earlier [][]float32
	var squares, pairs float64
	for range texts {
		v := make([]float32, m.head.Dim)
		for range tokens {
			addQuantized(v, 1, m.row(random.IntN(m.head.Tokens)))
		}
		v = m.Focus(v)
		for _, other := range earlier {
			cosine := Dot(v, other)
			squares += cosine * cosine
			pairs++
		}
		earlier = append(earlier, v)
	}
	// No model does better than random directions, and one that is tiny would seem to do so badly that nothing could match.
	m.head.Spread = min(0.2, max(math.Sqrt(squares/pairs), 1/math.Sqrt(float64(m.head.Dim))))
}
