package search

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math"
	"math/bits"

	"engrim/store/embed"
)

// A Card is the little that a search reads of every doc, to choose the few that it reads whole:
//
//	0   the doc's id within its block (uint16)
//	2   its length in terms (uint16)
//	4   the id of the model that made its vector, or 0 (uint32)
//	8   a hash of its thread (uint32)
//	12  a 256-bit sketch of its vector
type Card []byte

const (
	// CardSize is the length of a card.
	CardSize = 12 + sketchBits/8
	// BlockSize is how many consecutive ids share a block.
	BlockSize = 512

	sketchBits = 256
)

// Block is the cards of the docs whose id divided by [BlockSize] is Number, in order of id.
type Block struct {
	Number int64
	Cards  []byte
}

// All yields each card with its doc's id.
func (b Block) All() iter.Seq2[int64, Card] {
	return func(yield func(int64, Card) bool) {
		for at := 0; at+CardSize <= len(b.Cards); at += CardSize {
			card := Card(b.Cards[at : at+CardSize])
			if !yield(b.Number*BlockSize+int64(card.Offset()), card) {
				return
			}
		}
	}
}

// Length is the sum of the lengths of the block's docs.
func (b Block) Length() (sum int) {
	for _, card := range b.All() {
		sum += int(card.length())
	}
	return sum
}

func newCard(id int64, length int, thread string) Card {
	c := make(Card, CardSize)
	binary.LittleEndian.PutUint16(c, uint16(id%BlockSize))
	binary.LittleEndian.PutUint16(c[2:], uint16(min(length, math.MaxUint16)))
	binary.LittleEndian.PutUint32(c[8:], crc32.ChecksumIEEE([]byte(thread)))
	return c
}

// Offset is the doc's id less the first id of its block.
func (c Card) Offset() int { return int(binary.LittleEndian.Uint16(c) % BlockSize) }

// Model is the id of the model that made the doc's vector, or 0.
func (c Card) Model() uint32 { return binary.LittleEndian.Uint32(c[4:]) }

func (c Card) length() float64 { return float64(binary.LittleEndian.Uint16(c[2:])) }
func (c Card) thread() uint32  { return binary.LittleEndian.Uint32(c[8:]) }

func (c Card) setVector(model uint32, v []float32) {
	binary.LittleEndian.PutUint32(c[4:], model)
	clear(c[12:])
	for i, x := range rotate(v) {
		if x > 0 {
			c[12+i/8] |= 1 << (i % 8)
		}
	}
}

// rotate turns v by a fixed, random-looking rotation (sign flips and a Hadamard transform,
// twice) and keeps 256 coordinates. Models put most of their variance into the first few
// dimensions; after the rotation each coordinate's sign tells equally much.
func rotate(v []float32) []float32 {
	n := 1 << bits.Len(uint(max(len(v), sketchBits)-1))
	r := make([]float32, n)
	copy(r, v)
	state := uint64(1)
	for range 2 {
		for i := range r {
			if state = state*6364136223846793005 + 1442695040888963407; state>>63 == 1 {
				r[i] = -r[i]
			}
		}
		for half := 1; half < n; half *= 2 {
			for start := 0; start < n; start += 2 * half {
				for i := start; i < start+half; i++ {
					r[i], r[i+half] = r[i]+r[i+half], r[i]-r[i+half]
				}
			}
		}
	}
	return r[:sketchBits]
}

// estimator holds, for each byte of a sketch and each value it can have, that byte's share of
// the estimated dot product with one query of the given length.
type estimator [sketchBits / 8][256]float32

func newEstimator(query []float32, length float64) *estimator {
	r := embed.Unit(rotate(query))
	e := new(estimator)
	if r == nil {
		return e
	}
	// A coordinate of a random unit vector has the mean size sqrt(2/(pi n)).
	scale := float32(length * math.Sqrt(math.Pi/2/sketchBits))
	for i := range e {
		part := r[8*i:][:8]
		for _, x := range part {
			e[i][0] -= scale * x
		}
		for b := 1; b < 256; b++ {
			e[i][b] = e[i][b&(b-1)] + 2*scale*part[bits.TrailingZeros(uint(b))]
		}
	}
	return e
}

func (e *estimator) dot(c Card) float64 {
	sketch := (*[sketchBits / 8]byte)(c[12:])
	var a, b, x, y float32
	for i := 0; i < len(sketch); i += 4 {
		a += e[i][sketch[i]]
		b += e[i+1][sketch[i+1]]
		x += e[i+2][sketch[i+2]]
		y += e[i+3][sketch[i+3]]
	}
	return float64(a + b + x + y)
}
