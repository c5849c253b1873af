package history

import (
	"slices"
	"strings"

	"engrim/store/wordlist"
)

// folded is a text after [wordlist.Fold], and without apostrophes, which people leave out as they type.
type folded string

func fold(text string) folded { return folded(strings.ReplaceAll(wordlist.Fold(text), "'", "")) }

// first returns the words that start within so many bytes.
func (f folded) first(n int) folded {
	if len(f) <= n {
		return f
	}
	return f[:n+strings.IndexByte(string(f[n:]), ' ')+1]
}

// phrases are folded, and parted by bars.
type phrases string

func (f folded) has(list phrases) bool { return wordlist.HasAny(string(f), string(list)) }

// opens reports whether f starts with one of the phrases, after any words that only clear the throat.
func (f folded) opens(list phrases) bool {
	for rest := strings.TrimLeft(string(f), " "); rest != ""; {
		if slices.ContainsFunc(strings.Split(string(list), "|"), func(p string) bool {
			return strings.HasPrefix(rest, p) && (wordlist.Unspaced(p) || rest[len(p)] == ' ')
		}) {
			return true
		}
		word, after, _ := strings.Cut(rest, " ")
		if !wordlist.Has("ah oh hm hmm um uh well so and ok okay k sorry please", word) {
			break
		}
		rest = after
	}
	return false
}

// How a user answers.
const (
	objects phrases = "no|nope|nah|not|dont|do not|never|wait|stop|hold on|careful|almost|close|wrong|actually|but|however|except|instead|rather|" +
		"thats not|thats wrong|that wont|that doesnt|that would|thatd|that breaks|this wont|it cant|we cant|we dont|we tried|we already tried|we cannot|i dont|id rather|i disagree|why did you|revert|undo|" +
		"nein|nicht|non|pas|não|нет|не|いいえ|いや|違|不|아니"
	assents phrases = "yes|yep|yeah|yup|right|exactly|correct|agreed|agree|i agree|perfect|great|good|fine|sure|ok|okay|lgtm|approved|confirmed|precisely|thanks|thank you|nice|" +
		"do it|do that|go ahead|go with|go for|lets do|lets go|ship it|sounds good|sounds right|looks good|looks right|makes sense|that works|works for me|" +
		"thats it|thats right|thats the|thats correct|thats exactly|thats what|ja|genau|oui|sí|sim|да|はい|对|好的|네"
	// qualifies, early in an answer, takes back part of an assent.
	qualifies phrases = "but|except|though|however|although|almost|aber|mais|pero|mas|но|でも|但"
	// courtesies are the assents that may only be polite, which one of demurs soon after shows.
	courtesies phrases = "thanks|thank you|good|nice|great|yeah|sure|fine|ok|okay"
	demurs     phrases = "no|nope|nah|not|wont|cant|pass on|ill pass|skip|rather|in theory|on paper"
	// yields gives in to the agent, and undoes takes back work that was accepted.
	yields phrases = "good point|fair point|fair enough|youre right|you are right|go with yours|your way"
	undoes phrases = "revert it|revert that|revert this|undo it|undo that|undo this|roll it back|roll that back|back it out|back that out|that was a mistake"
	// rethinks retracts if the agent has proposed nothing that it could be an answer to.
	rethinks phrases = "actually no|no wait|wait no|no actually|actually make it|actually make that|make that"
	// retracts takes back what the user has just said.
	retracts phrases = "scratch that|strike that|ignore that|ignore what i|disregard that|disregard what i|forget that|forget what i|never mind|nevermind|changed my mind|on second thought|" +
		"i was wrong|i misspoke|i take that back|my mistake|correction"
	refers  phrases = "that|thats|it|its|they|theyre|those|them|both|neither|same|the first|the second|the last"
	closes  phrases = "commit|push|pr|ship|merge|thanks|thank you|done"
	movesOn phrases = "next|now|new task|new topic|different topic|different question|different thing|another thing|another question|unrelated|separately|separate question|moving on|switching|" +
		"lets move on|lets switch|on another|on a different|on an unrelated|one more thing|something else|by the way|btw|hi|hey|hello|morning|good morning"
)

// concedes opens the answer of an agent that has been corrected, and heeds that of one that has been told how things are to be.
const (
	concedes phrases = "youre right|youre absolutely right|youre completely right|youre correct|you are right|you are absolutely right|you are correct|good catch|great catch|nice catch|good point|fair point|fair enough|fair|" +
		"thanks for catching|thank you for catching|thanks for the correction|thank you for the correction|thanks for clarifying|thank you for clarifying|thanks for flagging|my mistake|my bad|my apologies|apologies|i apologize|" +
		"sorry|i was wrong|i missed|i hadnt|i didnt know|i didnt realize|i didnt realise|i shouldnt have|i stand corrected|that changes|that rules out|reverted|reverting|ive reverted"
	heeds phrases = "understood|got it|noted|agreed|makes sense|that makes sense|will do|good to know|thanks for the context"
)

// What a sentence does.
const (
	// binds marks a sentence that lays something down, and leans one that may.
	binds phrases = "never|always|must|mustnt|policy|rule|invariant|convention|decided|decision|settled|agreed|from now on|going forward|in future|on purpose|deliberately|deliberate|intentionally|intentional|" +
		"by design|we tried|we already tried|ruled out|not allowed|forbidden|no longer|under no circumstances|stick with|standardize on|standardise on|we dont use|we only|we chose|we went with|well go with|lets go with|" +
		"has to stay|have to stay|should stay|do not change|dont change|do not touch|dont touch|do not remove|dont remove|" +
		"immer|nie|niemals|muss|toujours|jamais|doit|siempre|nunca|debe|sempre|deve|всегда|никогда|必ず|絶対|禁止|必须|永远|不要|항상|절대"
	leans phrases = "only|exactly|dont|do not|cant|cannot|shouldnt|should|has to|have to|needs to|keep|keeps|leave|stay|stays|instead|rather than|except|unless|at most|at least|because|since|" +
		"otherwise|every|required|requires|require|we use|were using|prefer|not|no"
	inquires phrases = "what|whats|why|how|where|wheres|which|who|is it|is that|is there|are we|are there|does|did|do we|do you|can you|could you"
	hedges   phrases = "maybe|perhaps|might|i wonder|wondering|not sure|what if|could we|should we|shall we|suppose|thinking about|considering|havent decided|undecided"
	amends   phrases = "amend|amendment|amending|amended|supersede|supersedes|superseding|superseded|revised|revising|revisit|revisiting|overrides the|reverses|reversing|" +
		"change of plan|changed our mind|we settled|previous decision|earlier decision|old rule|new rule|update to the|updates to the|change to the policy|change to the rule|policy change|no longer applies|no longer holds"
	// alters marks a sentence that may change what was settled, though it does not say that anything was.
	alters phrases = "instead|anymore|no longer|from now on|going forward|change|changed|raise|raised|lower|lowered|bump|increase|reduce|decrease|switch|switched|forget the|lift|relax|" +
		"make it|actually|go back|back to|should now|is now|are now|can now|now on"
	// relays marks what a speaker has only read or heard somewhere.
	relays   phrases = "according to|says|docs say|they say|claims that|it states|states that"
	proposes phrases = "id|i would|i could|we could|you could|i can|i suggest|i recommend|i propose|my suggestion|my recommendation|proposal|how about|what about|want me to|would you like|should i|shall i|" +
		"option|options|alternatively|alternative|simplest|one way|one approach"
	narrates phrases = "let me|ill look|ill check|ill read|ill run|ill start|ill begin|ill now|ill search|ill verify|ill examine|im going to|looking at|running|tests pass|test suite|let me know|feel free|engrim|my apologies|i apologize|sorry"
	// concludes opens an agent's summing up, and restates its taking in of what it was just told.
	concludes phrases = "settled|final|finally|decision|decided|recap|full recap|to recap|summary|in summary|to summarize|to summarise|to sum up|in short|conclusion|amended|amending|the rule|the policy|policy|rule|locked in|locking in|we decided|we settled|we agreed"
	restates  phrases = heeds + "|" + concedes + "|right|confirmed|so|then"
	offers    phrases = "option|options|alternatively|either|remedies|approaches|designs"
)
