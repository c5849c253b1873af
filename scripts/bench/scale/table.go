//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type job struct {
	name string
	budget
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

// cell returns the zero value for what was not measured.
func (t *table[Cell]) cell(j job, size int) (c Cell) {
	if i := slices.IndexFunc(t.rows, func(r row[Cell]) bool { return r.job == j }); i >= 0 {
		c = t.rows[i].bySize[size]
	}
	return c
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

func (u usage) String() string {
	if u.peak == 0 {
		return duration(u.wall)
	}
	return fmt.Sprintf("%s, %s, %.0f MB", duration(u.wall), duration(u.cpu), float64(u.peak)/1e6)
}

// traffic is empty if only the wall time is known.
func (u usage) traffic() string {
	if u.peak == 0 {
		return ""
	}
	return volume(u.moved)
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
