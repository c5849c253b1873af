package search

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"iter"
	"slices"

	"engrim/store/embed"
)

// An Encoding is what a sentence encoder makes of a record or a passage:
//
//	0   the encoder's id (uint32)
//	4   a hash of the text (uint64)
//	12  the size of a vector (uint16)
//	14  quantized vectors: of the whole, and if it has a body, of its title and of each section under that
type Encoding []byte

const (
	encodingHead = 14
	// maxSections bounds the work for one record. Keywords alone find the sections after these.
	maxSections = 128
	// How many tokens are read of a whole record, and of a part.
	wholeTokens, partTokens = 192, 160
)

// Encode takes some milliseconds for each section, and gives up once ctx is done.
func Encode(ctx context.Context, text Text, encoder *embed.Encoder) (Encoding, error) {
	blank := embed.Quantize(nil, make([]float32, encoder.Dim()))
	e := binary.LittleEndian.AppendUint32(nil, encoder.ID())
	e = binary.LittleEndian.AppendUint64(e, text.hash())
	e = binary.LittleEndian.AppendUint16(e, uint16(len(blank)))
	parts := []string{text.Title + "\n" + text.Body[:min(len(text.Body), 8<<10)]}
	if text.Body != "" {
		parts = append(parts, text.Title)
	}
	sections, title := Sections(text.Body), text.Title[:min(len(text.Title), 160)]
	for _, s := range sections[:min(len(sections), maxSections)] {
		parts = append(parts, title+"\n"+s.Heading()+"\n"+s.Text)
	}
	for i, part := range parts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		v := encoder.Encode(part, map[bool]int{true: wholeTokens, false: partTokens}[i == 0])
		if v == nil {
			return nil, errors.New("the encoder's file is damaged; run `engrim embed`")
		}
		e = embed.Quantize(e, v)
	}
	return e, nil
}

func (text Text) hash() uint64 {
	h := fnv.New64a()
	h.Write([]byte(text.Title + "\x00" + text.Body))
	return h.Sum64()
}

// Encoder is the id of the encoder that made e, or 0 if e is empty.
func (e Encoding) Encoder() uint32 {
	if len(e) <= encodingHead {
		return 0
	}
	return binary.LittleEndian.Uint32(e)
}

// Of reports whether e was made of this text.
func (e Encoding) Of(text Text) bool {
	return e.Encoder() != 0 && binary.LittleEndian.Uint64(e[4:]) == text.hash()
}

func (e Encoding) vectors() iter.Seq[[]byte] {
	return slices.Chunk([]byte(e[encodingHead:]), max(1, int(binary.LittleEndian.Uint16(e[12:]))))
}

// Cards returns a copy of the doc's card for each vector, with that vector's sketch, all in a row.
func (e Encoding) Cards(doc Card) (cards []byte) {
	if e.Encoder() == 0 {
		return nil
	}
	for v := range e.vectors() {
		cards = append(cards, doc...)
		Card(cards[len(cards)-CardSize:]).setVector(e.Encoder(), embed.Dequantize(v))
	}
	return cards
}
