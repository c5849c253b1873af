// Command parity proves that store/embed gives the tokens and vectors of the Python packages: model2vec
// for a static model, and sentence-transformers for an encoder.
//
//	go run ./scripts/bench/parity -python VENV/bin/python MODEL_FOLDER
//	go run ./scripts/bench/parity -python VENV/bin/python -encoder [-kernels avx2,go] HUB_ID_OR_FOLDER
//
// Run it from the repository root. It exits 1 unless all 1,000 texts have the same tokens and
// a cosine of at least 0.999, on each kernel.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"engrim/store/embed"
	"engrim/store/embed/bert/kernel"
)

const (
	textCount = 1000
	minCosine = 0.999
)

var (
	python  = flag.String("python", "python3", "a Python that has scripts/bench/model/requirements.txt")
	encoder = flag.Bool("encoder", false, "the model is an encoder")
	kernels = flag.String("kernels", "", "the encoder's kernels, with commas between (default: all in assembly that this CPU has)")
	keep    = flag.String("keep", "", "a folder in which one model's compiled file and Python's answers are kept, for the next run")
	every   = flag.Int("every", 1, "compare only every n-th text, for a slow kernel or an emulator")
)

// answer is what Python makes of a text.
type answer struct {
	Text   string
	Tokens []int32
	Vector []float32
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() != 1 || *every < 1 {
		log.Fatal("usage: parity [flags] MODEL")
	}
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(name string) error {
	dir, err := os.MkdirTemp("", "parity")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	dir = cmp.Or(*keep, dir)
	source := embed.Source{Dir: dir, Getenv: func(key string) string {
		if strings.HasPrefix(key, "ENGRIM_") {
			return map[string]string{"ENGRIM_EMBED_MODEL": name, "ENGRIM_ENCODER": name}[key]
		}
		return os.Getenv(key)
	}}
	wanted, err := reference(name, filepath.Join(dir, "answers.jsonl"))
	if err != nil {
		return err
	}
	if !*encoder {
		model, err := source.Load()
		if err != nil {
			return err
		}
		defer model.Close()
		return compare(filepath.Base(name), wanted, model.Tokens, model.Embed)
	}

	e, err := embed.EncoderSource(source).Fetch(context.Background(), nil)
	if err != nil {
		return err
	}
	defer e.Close()
	fmt.Printf("cosine of unrelated sentences: %.2f\n", e.Floor())
	chosen := kernel.Available()
	if names := strings.Split(*kernels, ","); *kernels != "" {
		chosen = slices.DeleteFunc(chosen, func(k *kernel.Kernel) bool { return !slices.Contains(names, k.Name) })
		if len(chosen) != len(names) {
			return fmt.Errorf("this CPU lacks one of the kernels %s", *kernels)
		}
	} else if embed.Accelerated() {
		chosen = chosen[:len(chosen)-1]
	}
	for _, k := range chosen {
		encode := func(text string) []float32 { return e.Using(k).Encode(text, math.MaxInt) }
		err = errors.Join(err, compare(filepath.Base(name)+" on "+k.Name, wanted, e.Tokens, encode))
	}
	return err
}

// reference returns Python's answers to the texts that are to be compared.
func reference(name, kept string) (wanted []answer, err error) {
	output, err := os.ReadFile(kept)
	if err != nil {
		if output, err = askPython(name); err == nil {
			err = os.WriteFile(kept, output, 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(output))
	for i := range textCount {
		var want answer
		if err := decoder.Decode(&want); err != nil {
			return nil, err
		}
		if want.Vector = embed.Unit(want.Vector); i%*every == 0 {
			wanted = append(wanted, want)
		}
	}
	return wanted, nil
}

func askPython(name string) ([]byte, error) {
	texts, err := variedTexts()
	if err != nil {
		return nil, err
	}
	var input bytes.Buffer
	for _, text := range texts {
		if err := json.NewEncoder(&input).Encode(text); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(*python, "scripts/bench/model/reference.py", map[bool]string{false: "static", true: "encoder"}[*encoder], name)
	cmd.Stdin, cmd.Stderr = &input, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("running the reference: %w", err)
	}
	return output, nil
}

func compare(label string, wanted []answer, tokens func(string) []int32, vector func(string) []float32) error {
	vectors, cores := make([][]float32, len(wanted)), runtime.GOMAXPROCS(0)
	var workers sync.WaitGroup
	for first := range cores {
		workers.Go(func() {
			for i := first; i < len(wanted); i += cores {
				vectors[i] = vector(wanted[i].Text)
			}
		})
	}
	workers.Wait()

	same, lowest, sum, worst := 0, 1.0, 0.0, ""
	for i, want := range wanted {
		if got := tokens(want.Text); slices.Equal(got, want.Tokens) {
			same++
		} else {
			log.Printf("%d tokens for %d, or other ones, in %+.200q", len(got), len(want.Tokens), want.Text)
		}
		cosine := 1.0
		if vectors[i] != nil || want.Vector != nil {
			cosine = embed.Dot(vectors[i], want.Vector)
		}
		if sum += cosine; cosine < lowest {
			lowest, worst = cosine, want.Text
		}
	}
	fmt.Printf("%s: the same tokens for %d of %d texts; mean cosine %.5f, lowest %.5f, for %+.40q; checksum %08x\n",
		label, same, len(wanted), sum/float64(len(wanted)), lowest, worst, crc32.ChecksumIEEE(fmt.Append(nil, vectors)))
	if same < len(wanted) || !(lowest >= minCosine) {
		return fmt.Errorf("%s: wanted the same tokens for all, and a cosine of at least %v", label, minCosine)
	}
	return nil
}

var samples = []string{
	"", " ", "a", "Retries use exponential backoff", "getUserById(user_id) → HTTP/2 404", "can't won’t O'Brien's",
	"決済はStripeを使うことに決定した", "数据库迁移使用flyway工具", "배포는 매주 화요일 오전에 진행한다", "ｆｕｌｌ　ｗｉｄｔｈ ﾊﾝｶｸ",
	"A faturação é emitida", "Größe STRASSE ẞ", "İstanbul ıI", "ΟΔΟΣ οδός", "Привет, ёжик! Йод", "مرحبًا بالعالم", "שָׁלוֹם",
	"नमस्ते दुनिया", "สวัสดีครับ", "Tiếng Việt có dấu", "e\u0301 \u0301x a\u0323\u0307", "ﬁnal ½ ² ™ Å", "🧠 👩‍💻 🇯🇵 ❤️",
	"tab\tline\r\nbreak\u2028x", "nul\x00bell\x07 esc\x1b[0m", "zero\u200bwidth soft\u00adhyphen \ufeffbom \ufffd", "no\u00a0break\u3000wide",
	"[PAD] [UNK] [CLS]x[SEP] [MASK] [pad]", "$5 + €6 = £7 ^_^ `x` |y| ~z", "«quote» — dash… ¿qué? 、。", "\ue000 𠀀 𝒜 \u0378",
	"ok", "no", "yes", "go on", "thanks!", "continue", "lgtm", "//", ")", "?", strings.Repeat("the ", 300), strings.Repeat("-", 80),
	strings.Repeat("a", 100), strings.Repeat("b", 101), "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", "https://example.com/a?b=c&d=%20#e",
}

// variedTexts returns the samples, then seeded mixtures of them, of this repository's prose and
// code, and of random characters. Some are longer than a model reads.
func variedTexts() ([]string, error) {
	var lines []string
	// No source and no doc, or each commit would draw other texts.
	for _, pattern := range []string{"LICENSE", "scripts/bench/quality/testdata/*.txt", "scripts/bench/quality/testdata/unrelated/*.txt"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			lines = append(lines, strings.Split(string(text), "\n")...)
		}
	}
	if len(lines) < textCount {
		return nil, fmt.Errorf("found only %d lines of text; run this from the repository root", len(lines))
	}
	ranges := [][2]rune{{0x20, 0x7f}, {0xa0, 0x250}, {0x391, 0x3ca}, {0x400, 0x460}, {0x2010, 0x2028}, {0x3041, 0x30ff}, {0x4e00, 0x9fa0}, {0xac00, 0xd7a3}}
	random := rand.New(rand.NewPCG(1, 2))
	texts := slices.Clone(samples)
	for len(texts) < textCount {
		var b strings.Builder
		for range 1 << random.IntN(8) {
			switch random.IntN(6) {
			case 0:
				b.WriteString(samples[random.IntN(len(samples))])
			case 1:
				r := ranges[random.IntN(len(ranges))]
				for range 1 + random.IntN(8) {
					b.WriteRune(r[0] + random.Int32N(r[1]-r[0]))
				}
			default:
				b.WriteString(lines[random.IntN(len(lines))])
			}
			b.WriteString([]string{" ", "\n", ""}[random.IntN(3)])
		}
		texts = append(texts, b.String())
	}
	return texts, nil
}
