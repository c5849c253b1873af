package search

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"engrim/store/embed"
)

// Index is one consistent view of the docs to be searched.
type Index interface {
	// Blocks returns the cards of all the docs.
	Blocks() ([]Block, error)
	// Postings returns, for each term, the lowest ids of the docs that have it: at most limit
	// of them, or all if limit is negative. A term that ends in * matches as a prefix.
	Postings(terms []string, limit int) ([][]int64, error)
	// Docs calls visit for each of the docs. The doc is valid only during the call.
	Docs(ids []int64, visit func(id int64, doc Doc)) error
	// Texts calls visit with what each of the docs was made from.
	Texts(ids []int64, visit func(id int64, text Text)) error
}

// corpus is an index with its cards read.
type corpus struct {
	Index
	blocks     []Block
	size       int
	endID      int64 // above every id
	meanLength float64
}

func readCorpus(index Index) (*corpus, error) {
	blocks, err := index.Blocks()
	c := &corpus{Index: index, blocks: blocks}
	total := 0.0
	for _, b := range blocks {
		c.size += len(b.Cards) / CardSize
		c.endID = max(c.endID, (b.Number+1)*BlockSize)
		for at := 0; at+CardSize <= len(b.Cards); at += CardSize {
			total += Card(b.Cards[at:]).length()
		}
	}
	c.meanLength = max(1, total/float64(max(1, c.size)))
	return c, err
}

func (c *corpus) cards() iter.Seq2[int64, Card] {
	return func(yield func(int64, Card) bool) {
		for _, b := range c.blocks {
			for at := 0; at+CardSize <= len(b.Cards); at += CardSize {
				card := Card(b.Cards[at : at+CardSize])
				if !yield(b.Number*BlockSize+int64(card.Offset()), card) {
					return
				}
			}
		}
	}
}

// upTo is about how many docs have an id of at most id.
func (c *corpus) upTo(id int64) float64 {
	n := 0.0
	for _, b := range c.blocks {
		share := min(1, max(0, float64(id+1-b.Number*BlockSize)/BlockSize))
		n += share * float64(len(b.Cards)/CardSize)
	}
	return n
}

// idf is BM25's inverse document frequency. A term that no doc has counts as the rarest that one could.
func (c *corpus) idf(frequency int) float64 {
	f := float64(max(1, min(frequency, c.size)))
	return math.Log(1 + (float64(c.size)-f+0.5)/(f+0.5))
}

// sample is how many postings of each term are read to learn how common it is.
const sample = 128

// lookUp fills in the frequency and weight of each term, and the docs of the rarest, until
// budget postings have been read. Reading a common term's postings is most of what a keyword
// search costs, and does least to find the best docs.
func (c *corpus) lookUp(terms []term, budget int) error {
	all := make([]*term, len(terms))
	for i := range terms {
		all[i] = &terms[i]
	}
	limit := sample
	if c.size*len(terms) <= budget/4 {
		limit = -1
	}
	if err := c.read(all, limit); err != nil {
		return err
	}
	var unknown, common []*term
	for _, t := range all {
		if t.prefix = t.frequency == 0 && t.mayBePrefix(); t.prefix {
			unknown = append(unknown, t)
		}
	}
	if err := c.read(unknown, limit); err != nil {
		return err
	}
	for _, t := range all {
		if t.frequency == limit {
			t.frequency = max(limit, int(float64(limit*c.size)/max(1, c.upTo(t.docs[limit-1]))))
			t.docs = nil
			common = append(common, t)
		}
	}
	slices.SortStableFunc(common, func(a, b *term) int { return cmp.Compare(a.frequency, b.frequency) })
	affordable := 0
	for ; affordable < len(common) && common[affordable].frequency <= budget; affordable++ {
		budget -= common[affordable].frequency
	}
	if err := c.read(common[:affordable], -1); err != nil {
		return err
	}
	total := 0.0
	for _, t := range all {
		t.weight = c.idf(t.frequency) * math.Sqrt(t.specificity)
		total += t.weight
	}
	for _, t := range all {
		t.weight /= total
	}
	return nil
}

func (c *corpus) read(terms []*term, limit int) error {
	if len(terms) == 0 {
		return nil
	}
	names := make([]string, len(terms))
	for i, t := range terms {
		if names[i] = t.term; t.prefix {
			names[i] += "*"
		}
	}
	postings, err := c.Postings(names, limit)
	for i, docs := range postings {
		terms[i].docs, terms[i].frequency = docs, len(docs)
	}
	return err
}

// saturate is BM25's term frequency curve, from 0 to 1.
func (c *corpus) saturate(count, length float64) float64 {
	const k1, b = 1.2, 0.75
	return count / (count + k1*(1-b+b*length/c.meanLength))
}

// likeness compares docs with a query's vector. Its results are in standard deviations of the
// cosine of unrelated texts, so that they mean the same under every model.
type likeness struct {
	model    *embed.Model
	query    []float32
	sketches *estimator
}

// newLikeness returns nil if there is no model, or the model knows no word of the query.
func newLikeness(terms []term, model *embed.Model) *likeness {
	query := meaningOf(terms, model)
	if query == nil {
		return nil
	}
	for i := range query {
		query[i] /= float32(model.Spread())
	}
	return &likeness{model: model, query: query}
}

// lacks reports whether the doc has no vector that can be compared with the query's.
func (l *likeness) lacks(c Card) bool { return l != nil && c.Model() != l.model.ID() }

func (l *likeness) estimate(c Card) float64 {
	if l == nil || l.lacks(c) {
		return 0
	}
	if l.sketches == nil {
		l.sketches = newEstimator(l.query)
	}
	return l.sketches.cosine(c) / l.model.Spread()
}

// measure returns the exact likeness of each of the docs, which it also passes to visit.
// A doc that was indexed without this model is embedded on the spot.
func (l *likeness) measure(index Index, ids []int64, visit func(int64, Doc)) (map[int64]float64, error) {
	found := make(map[int64]float64, len(ids))
	var lacking []int64
	err := index.Docs(ids, func(id int64, doc Doc) {
		if l.lacks(doc.Card) {
			lacking = append(lacking, id)
		} else if l != nil {
			found[id] = embed.DotQuantized(l.query, doc.Vector)
		}
		visit(id, doc)
	})
	if err != nil || len(lacking) == 0 {
		return found, err
	}
	return found, index.Texts(lacking, func(id int64, text Text) {
		found[id] = embed.Dot(l.query, vectorOf(text, l.model))
	})
}

// shortlist keeps the ids with the highest scores, and among equals the latest offered.
type shortlist struct {
	size  int
	floor float64
	best  []Hit
}

func newShortlist(size int) *shortlist { return &shortlist{size: size, floor: math.Inf(-1)} }

func (s *shortlist) offer(id int64, score float64) {
	if score < s.floor {
		return
	}
	if s.best = append(s.best, Hit{ID: id, Score: score}); len(s.best)/2 >= s.size {
		s.trim()
		s.floor = s.best[s.size-1].Score
	}
}

func (s *shortlist) trim() {
	sortHits(s.best)
	s.best = s.best[:min(len(s.best), s.size)]
}

func (s *shortlist) ids() []int64 {
	s.trim()
	ids := make([]int64, len(s.best))
	for i, h := range s.best {
		ids[i] = h.ID
	}
	return ids
}

func sortHits(hits []Hit) {
	slices.SortFunc(hits, func(a, b Hit) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return cmp.Compare(b.ID, a.ID)
	})
}
