package embed

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"math"
	"path/filepath"
	"slices"

	"engrim/store/decode"
	"engrim/store/infile"
)

const (
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
	configFile    = "config.json"
)

// original is a model's tokenizer and weights, as read from its folder.
type original struct {
	lexicon
	words   []byte // the vocabulary's slots and scores
	weights []byte
	digest  hash.Hash
}

func readOriginal(folder string) (*original, error) {
	description, err := readFile(filepath.Join(folder, tokenizerFile))
	if err != nil {
		return nil, err
	}
	o := &original{digest: sha256.New()}
	if o.weights, err = readFile(filepath.Join(folder, weightsFile)); err != nil {
		return nil, err
	}
	tokens, scores, err := o.Pipeline.parse(decode.Bytes(description))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(folder, tokenizerFile), err)
	}
	slots := hashVocabulary(tokens)
	o.Tokens, o.Slots, o.words = len(tokens), len(slots)/8, append(slots, scores...)
	o.digest.Write(description)
	o.digest.Write(o.weights)
	return o, nil
}

func (o *original) id() uint32 { return max(1, binary.LittleEndian.Uint32(o.digest.Sum(nil))) }

// readFile is [os.ReadFile] for a file that anyone may have made.
func readFile(path string) ([]byte, error) { return infile.ReadUpTo(path, 2047<<20) }

// compile writes the model2vec model in folder as a table at path.
func compile(folder, stamp, path string) error {
	o, err := readOriginal(folder)
	if err != nil {
		return err
	}
	rows, dim, err := tokenVectors(o.weights, o.Tokens)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(folder, weightsFile), err)
	}
	t, err := o.tokenizer(o.words)
	if err != nil {
		return err
	}
	m := Model{head: header{ID: o.id(), Dim: dim, Stamp: stamp, lexicon: o.lexicon}, tokenizer: t, rows: rows}
	m.calibrate()
	return writeTable(path, magic, m.head, o.words, rows)
}

// tokenVectors returns one quantized row for each token.
func tokenVectors(file []byte, tokens int) (rows []byte, dim int, err error) {
	all, err := parseTensors(file)
	if err != nil {
		return nil, 0, err
	}
	vectors, err1 := all.get(2, "embeddings", "embedding.weight")
	weights, err2 := all.get(1, "weights")
	mapping, err3 := all.get(1, "mapping")
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, 0, err
	}
	if vectors == nil {
		return nil, 0, errors.New("it has no table of embeddings, so it is not a model2vec model")
	}
	if mapping == nil && vectors.shape[0] < tokens || mapping != nil && mapping.shape[0] < tokens ||
		weights != nil && weights.shape[0] < tokens {
		return nil, 0, fmt.Errorf("it has fewer vectors than the tokenizer's %d tokens", tokens)
	}
	v := make([]float32, vectors.shape[1])
	rows = make([]byte, 0, tokens*(rowHead+len(v)))
	for id := range tokens {
		row, weight := id, float32(1)
		if mapping != nil {
			row = int(mapping.at(id))
		}
		if weights != nil {
			weight = weights.at(id)
		}
		if row < 0 || row >= vectors.shape[0] {
			return nil, 0, fmt.Errorf("token %d maps to no vector", id)
		}
		for i := range v {
			v[i] = weight * vectors.at(row*len(v)+i)
		}
		if !finite(v) {
			return nil, 0, fmt.Errorf("the vector of token %d is not finite", id)
		}
		rows = Quantize(rows, v)
	}
	return rows, len(v), nil
}

// parse reads a Hugging Face tokenizer.json into p, and returns its tokens by id and their Unigram scores.
func (p *pipeline) parse(description []byte) (tokens []string, scores []byte, err error) {
	var file struct {
		Added        []addedToken `json:"added_tokens"`
		Normalizer   *step        `json:"normalizer"`
		PreTokenizer *step        `json:"pre_tokenizer"`
		Model        struct {
			Type     string
			Vocab    json.RawMessage
			UnkToken string `json:"unk_token"`
			UnkID    *int32 `json:"unk_id"`
			Prefix   string `json:"continuing_subword_prefix"`
			MaxWord  int    `json:"max_input_chars_per_word"`
		}
	}
	if err := json.Unmarshal(description, &file); err != nil {
		return nil, nil, err
	}
	model := file.Model
	*p = pipeline{
		Added: file.Added, Normalizers: file.Normalizer.flatten(), Splitters: file.PreTokenizer.flatten(),
		Prefix: model.Prefix, MaxWord: model.MaxWord, Unigram: model.Type == "Unigram", Unknown: -1,
	}
	switch {
	case p.Unigram:
		if model.UnkID != nil {
			p.Unknown = *model.UnkID
		}
		tokens, scores, err = p.unigramVocabulary(model.Vocab)
	case model.Type == "WordPiece" || model.Type == "" && model.MaxWord > 0:
		tokens, err = wordPieceVocabulary(model.Vocab)
		p.Unknown = int32(slices.Index(tokens, model.UnkToken))
	default:
		err = fmt.Errorf("engrim reads WordPiece and Unigram tokenizers, not %q", model.Type)
	}
	if err != nil {
		return nil, nil, err
	}
	if len(tokens) == 0 {
		return nil, nil, errors.New("its vocabulary is empty")
	}
	for _, added := range p.Added {
		if added.ID < 0 || int(added.ID) > len(tokens) {
			return nil, nil, fmt.Errorf("the added token %q has an id out of range", added.Content)
		}
		if int(added.ID) == len(tokens) {
			tokens = append(tokens, "")
		}
	}
	if p.Unigram {
		scores = append(scores, make([]byte, 8*len(tokens)-len(scores))...)
	}
	for _, token := range tokens {
		p.MaxToken = max(p.MaxToken, len(token))
	}
	_, err = newTokenizer(*p, vocabulary{})
	return tokens, scores, err
}

func wordPieceVocabulary(raw json.RawMessage) ([]string, error) {
	var ids map[string]int
	if err := json.Unmarshal(raw, &ids); err != nil {
		return nil, err
	}
	tokens := make([]string, len(ids))
	for token, id := range ids {
		if id < 0 || id >= len(tokens) {
			return nil, fmt.Errorf("the token %q has an id out of range", token)
		}
		tokens[id] = token
	}
	return tokens, nil
}

func (p *pipeline) unigramVocabulary(raw json.RawMessage) (tokens []string, scores []byte, err error) {
	var pairs [][2]any
	if err := json.Unmarshal(raw, &pairs); err != nil {
		return nil, nil, err
	}
	for _, pair := range pairs {
		token, isText := pair[0].(string)
		score, isNumber := pair[1].(float64)
		if !isText || !isNumber {
			return nil, nil, fmt.Errorf("%v is not a token and its score", pair)
		}
		tokens = append(tokens, token)
		scores = binary.LittleEndian.AppendUint64(scores, math.Float64bits(score))
		p.MinScore = min(p.MinScore, score)
	}
	return tokens, scores, nil
}
