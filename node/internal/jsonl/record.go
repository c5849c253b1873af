package jsonl

import "strconv"

// Format is the version of an export's lines. A key can be added without raising it,
// since readers pass over those that they do not know.
const Format = 1

// Personal is the Space of a record that was in no team.
const Personal = "personal"

// A Record is a record as a file gives it. Only Summary is required.
type Record struct {
	Format                        Scalar `json:"engrim"`
	UID, TS                       Scalar
	Project, Type, Status, Source string
	Summary                       string
	Detail                        *string
	Tags, Links                   List
	Agent                         string `json:"origin_agent"`
	Pinned                        bool
	Supersedes                    string
	SupersededBy                  string `json:"superseded_by"`
	Topic, Reason                 string
	Expires, Until                Scalar
	Evidence                      List
	Pending, Private              bool
	Space                         string
	Tick                          *uint32
	KeepProject                   bool     `json:"keep_project"`
	FiledUnder                    string   `json:"filed_under"`
	AlsoNamed                     []string `json:"also_named"`
}

func (r *Record) newer() bool {
	format, _ := strconv.ParseFloat(string(r.Format), 64)
	return format > Format
}
