package redact

import (
	"strings"
	"unicode/utf8"
)

// A look is how much a value looks like a secret by itself. Each place where a value
// may stand asks for a least look: the surer the place, the lower.
type look int

const (
	none   look = iota // it stands for a secret, or is too short to be one
	talk               // words about a secret: expired_at, bcrypt-hashed, 15-minute, 1Password
	plain              // another word or two: swordfish
	phrase             // three or more: correct-horse-battery
	chosen             // words with digits or symbols: hunter22, Summer2024!
	random
)

// vocabulary holds the words of sentences and of code about secrets.
const vocabulary = " " +
	"a an the is are was be been it its of in on at to by for from with without per via as or and not no non nil if than this that these your you " +
	"my our their must should can cannot will may has have does do see use uses ask enter confirm forgot please here there only same least most " +
	"too any all each every password passwords passwd passphrase pass pwd pw secret secrets token tokens key keys credential credentials creds " +
	"auth bearer basic oauth api url uri id db jwt jwe ssh tls ssl http https aws gcp kms ssm sso otp totp mfa csrf xsrf hmac rsa json yaml xml " +
	"sql pem aes gcm cbc sha cfg ctx req res env var vars string str text bytes byte bit bits int char chars character characters digits letters " +
	"length minimum maximum min max hex varchar bool boolean type optional mandatory hidden always never invalid valid incorrect wrong unknown " +
	"forgotten different secure insecure weak missing empty blank unset expires expiry expired lifetime second seconds minute minutes hour hours " +
	"day days week weeks month months year years sensitive input user username value config settings options opts args params data field form " +
	"body raw plain plaintext new old current default get self name ref file path hash bcrypt scrypt vault keychain keyring bitwarden lastpass " +
	"keepass keepassxc dashlane keeper nordpass okta doppler infisical nullable login reset refresh access session header cookie policy manager " +
	"required "

// follows lists, for each letter, those that often come next in a word.
var follows = [26]string{
	"bcdfgiklmnprstuvwxyz", "abeilorsuy", "acehiklorstuy", "adegilorsuy", "abcdefgilmnopqrstuvwxy", "aefilortuy", "aeghilnorsu", "aeimortuy",
	"abcdefgklmnoprstvxz", "aeiou", "aeilnsuy", "adefiklmopstuvy", "abeimopsuy", "acdefgiklnostuvy", "abcdefgiklmnoprstuvwxy", "aehiloprstuy",
	"u", "abcdefgiklmnoprstuvy", "acehiklmnopqstuwy", "acehilorstuwy", "abcdefgilmnprstz", "aeio", "aehinors", "aceipt", "aeilmnopst", "aeiolyz",
}

// pronounceable tells a lower-case word from random letters. A long word may join two, and so have a rare pair.
func pronounceable(word string) bool {
	rare := 0
	for i := 1; i < len(word); i++ {
		if isLower(word[i-1]) && isLower(word[i]) && strings.IndexByte(follows[word[i-1]-'a'], word[i]) < 0 {
			rare++
		}
	}
	return len(word) >= 3 && rare <= (len(word)+3)/8 && strings.ContainsAny(word, "aeiouy")
}

// isTerm reports a name or a quantity that is spelled with digits: argon2id, RS256, 1Password, 30d, v2.
func isTerm(word string) bool {
	digits := skip(word, 0, isLower)
	end := skip(word, digits, isDigit)
	stem, number, rest := word[:digits], word[digits:end], word[end:]
	if stem == "" {
		return len(number) <= 4 && (word == "1password" ||
			listed(" fa s m h d w y k x ms sec secs seconds min mins minutes hr hrs hours day days chars bit bits byte bytes kb mb req rpm rps st nd rd th ", rest))
	}
	return len(number) <= 5 && listed(" v sha md aes rsa rs hs es ps ed x p base b utf argon pbkdf blake chacha poly oauth auth fido pkcs saml tls http ipv "+
		"k s ec r h i u f int uint uuid route log ", stem) && (rest == "" || listed(" id i d b s n j f gcm cbc url ", rest))
}

// A reading counts what a value is made of.
type reading struct {
	words, talk   int // of those between separators and at changes of case
	sense, noise  int // bytes in words, and letters and digits in none
	digits, signs int // digits that are stuck to letters, and punctuation that joins no words
}

func read(v string) (r reading) {
	inChunk := func(c byte) bool { return isAlnum(c) || c >= utf8.RuneSelf }
	for i := 0; i < len(v); {
		if end := skip(v, i, inChunk); end > i {
			r.chunk(v[i:end])
			i = end
			continue
		}
		if strings.IndexByte("-_./: \t", v[i]) < 0 && (strings.IndexByte(",;", v[i]) < 0 || !isSpace(byteAt(v, i+1))) {
			r.signs++
		}
		i++
	}
	return r
}

func (r *reading) chunk(chunk string) {
	switch lower := lowerASCII(chunk); {
	case only(chunk, isDigit) && len(chunk) < 12:
		r.words++
		return
	case listed(vocabulary, lower), has(chunk, isDigit) && isTerm(lower), !has(chunk, isAlnum):
		r.words, r.talk, r.sense = r.words+1, r.talk+1, r.sense+len(chunk)
		return
	}
	small := func(c byte) bool { return isLower(c) || c >= utf8.RuneSelf }
	for i, end := 0, 0; i < len(chunk); i = end {
		if end = skip(chunk, i, isDigit); end > i {
			r.digits, r.noise = r.digits+end-i, r.noise+end-i
			continue
		}
		if end = skip(chunk, i, isUpper); end <= i+1 {
			end = skip(chunk, end, small)
		} else if end < len(chunk) && small(chunk[end]) {
			end-- // APIKey
		}
		switch word := lowerASCII(chunk[i:end]); {
		case len(word) > 1 && listed(vocabulary, word):
			r.words, r.talk, r.sense = r.words+1, r.talk+1, r.sense+len(word)
		case pronounceable(word):
			r.words, r.sense = r.words+1, r.sense+len(word)
		case len(word) == len(chunk) && len(word) <= 4: // an abbreviation, or not
			r.words++
		default:
			r.noise += len(word)
		}
	}
}

// wordy reports a value that is mostly words, whatever stands between them.
func wordy(v string) bool {
	r := read(v)
	return r.sense >= 2 && r.noise*3 <= r.sense && r.words*2 <= r.sense+2
}

// lookOf judges a value that is known not to stand for another.
func lookOf(v string) look {
	if bare := strings.TrimSuffix(strings.TrimLeft(v, "~<>="), "'s"); bare != v && !endsIn(bare, "'s") && lookOf(bare) == talk { // ~15-minute, 1Password's
		return talk
	}
	r := read(v)
	switch noise := r.noise + r.signs; {
	case len(v) >= 10 && prefixOf(v, "19", "20") > 0 && v[4] == '-' && v[7] == '-' && only(v, oneOf("0123456789-:.+TZ")):
		return talk
	case only(v, isLetter) && endsIn(v, "Key", "Secret", "Token", "Creds", "Credentials", "Password"), // an identifier
		strings.Contains(v, " ") && r.talk*3 >= r.words && r.talk > 0 && r.noise*3 <= r.sense:
		return talk
	case noise > r.sense, noise >= 8 && noise*2 > r.sense, r.words > 3 && r.words*2 > r.sense+2 && has(v, isLetter):
		return random
	case r.digits+r.signs > 0:
		return chosen
	case r.talk > 0 && r.talk*3 >= r.words && r.noise*3 <= r.sense, r.words <= 2 && r.noise == 0 && endsIn(v, "ed", "ing"):
		return talk
	case r.noise*3 > r.sense:
		return chosen
	case r.words >= 3:
		return phrase
	}
	return plain
}
