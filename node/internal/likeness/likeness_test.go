package likeness_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"engrim/node/internal/likeness"
)

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		newer, older string
		want         likeness.Relation
	}{
		{"orders are stored in postgres.", "Orders are stored in Postgres", likeness.Same},
		{"The orders are stored in Postgres", "We store orders in Postgres", likeness.Same},
		{"Orders are not stored in Postgres", "Orders are stored in Postgres", likeness.Differs},
		{"Use MySQL for orders, not Postgres", "Use Postgres for orders", likeness.Differs},
		{"Jobs are retried three times", "Jobs are retried two times", likeness.Differs},
		{"The fraud scorer times out after 45 seconds", "The depot sorter times out after 45 seconds", likeness.Unrelated},
		{"Logs are kept for a week", "Orders are stored in Postgres", likeness.Unrelated},
		{"the", "", likeness.Unrelated},
	} {
		assert.Equal(t, c.want, likeness.Compare(c.newer, c.older, 0), c.newer)
	}
}

func TestAdopts(t *testing.T) {
	assert.True(t, likeness.Adopts("Use Redis for the sessions", "Keeping sessions in Redis"))
	assert.False(t, likeness.Adopts("Use Postgres for orders, not MongoDB", "MongoDB for orders"))
	assert.False(t, likeness.Adopts("Use Postgres for orders", "MongoDB for orders"))
	assert.False(t, likeness.Adopts("Use Postgres", "using it"))
}

func TestEchoes(t *testing.T) {
	assert.Equal(t, []bool{false, false, true, false}, likeness.Echoes([]string{
		"The sorter accepts metric units", "The portal accepts metric units", "The scanner accepts metric units", "Metrics are shown in Grafana",
	}))
}
