//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// ceiling is the most memory that any one process may use.
const ceiling int64 = 300e6

// A growth is the power of the store's size that a job's bytes may grow with.
type growth float64

const (
	flat   growth = 0.3 // it walks a few paths of trees, which get deeper
	search growth = 0.8 // it reads a card of every record, and a bounded number of whole ones
	linear growth = 1.5 // it visits every record, and each batch touches more pages of a larger index
)

type job struct {
	name   string
	growth growth
}

type row[Cell any] struct {
	job
	bySize map[int]Cell
}

// A table has a row for each job and a column for each size.
type table[Cell any] struct {
	title string
	sizes []int
	rows  []row[Cell]
}

func (t *table[Cell]) add(j job, size int, c Cell) {
	i := slices.IndexFunc(t.rows, func(r row[Cell]) bool { return r.job == j })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, row[Cell]{j, map[int]Cell{}})
	}
	t.rows[i].bySize[size] = c
}

func (t *table[Cell]) markdown(cell func(Cell) string) string {
	var b strings.Builder
	b.WriteString("| " + t.title + " |")
	for _, size := range t.sizes {
		fmt.Fprintf(&b, " %d |", size)
	}
	b.WriteString("\n|---|" + strings.Repeat("---|", len(t.sizes)) + "\n")
	for _, r := range t.rows {
		fmt.Fprintf(&b, "| %s |", r.name)
		for _, size := range t.sizes {
			text := ""
			if u, ok := r.bySize[size]; ok {
				text = cell(u)
			}
			fmt.Fprintf(&b, " %s |", text)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// faults lists what passes the ceiling, or grows too fast from the smallest size to the largest.
func faults(t *table[usage]) (faults []string) {
	small, large := slices.Min(t.sizes), slices.Max(t.sizes)
	if small == large {
		return []string{"-check needs two sizes"}
	}
	for _, r := range t.rows {
		from, to := r.bySize[small], r.bySize[large]
		if to.peak > ceiling {
			faults = append(faults, fmt.Sprintf("%s takes %s at %d records, over the ceiling of %s", r.name, volume(to.peak), large, volume(ceiling)))
		}
		allowed := math.Pow(float64(large)/float64(small), float64(r.growth))
		if grown := float64(to.moved) / float64(from.moved); from.moved > 0 && grown > allowed {
			faults = append(faults, fmt.Sprintf("%s moves %.1f times the bytes at %d records as at %d; %.1f is allowed", r.name, grown, large, small, allowed))
		}
	}
	return faults
}

func (u usage) String() string {
	return fmt.Sprintf("%s, %s, %.0f MB", duration(u.wall), duration(u.cpu), float64(u.peak)/1e6)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func volume[N int | int64](bytes N) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
