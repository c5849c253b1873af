package store

// A Session sums up those turns of one conversation that pass a filter.
type Session struct {
	Project, ID string
	Turns       int
	First, Last int64 // Unix microseconds
	Latest      int64 // the highest ID among the turns
}

// Sessions returns limit of the conversations that have turns which pass f, the one with the latest such turn first.
// A negative limit means all. One whose project was renamed meanwhile comes under each name.
func (v View) Sessions(f TurnFilter, limit int) ([]Session, error) {
	w := f.where()
	return Collect(v, func(s *Session) []any { return []any{&s.Project, &s.ID, &s.Turns, &s.First, &s.Last, &s.Latest} },
		"SELECT project, session, count(*), min(at), max(at), max(id) FROM turns INDEXED BY turns_session"+w.String()+
			" AND session != '' GROUP BY session, project ORDER BY 5 DESC, 6 DESC LIMIT ?", append(w.args, limit)...)
}

// SessionTurns returns the ids of a conversation's turns, in the order in which they were said.
func (v View) SessionTurns(projects []string, session string) ([]int64, error) {
	w := TurnFilter{Projects: projects, Session: session}.where()
	return column[int64](v, "SELECT id FROM turns INDEXED BY turns_session"+w.String()+" ORDER BY at, id", w.args...)
}
