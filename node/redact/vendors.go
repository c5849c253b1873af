package redact

import "strings"

// vendorPrefixes lists how well-known keys begin, by the least number of characters that follow.
var vendorPrefixes = []struct {
	least    int
	prefixes []string
}{
	{4, []string{ // nothing but a key begins like these
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glptt-",
		"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-",
		"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-1-", "GOCSPX-", "AGE-SECRET-KEY-",
		"shpat_", "shpss_", "shpca_", "shppa_", "dop_v1_", "doo_v1_", "dor_v1_", "pypi-Ag", "dckr_pat_",
	}},
	{16, []string{
		"sk-", "AIza", "ya29.", "npm_", "hf_", "r8_", "gsk_", "xai-", "pplx-", "tvly-", "nvapi-", "pcsk_", "lsv2_",
		"sq0atp-", "sq0csp-", "lin_api_", "ntn_", "figd_", "sbp_", "sb_secret_", "nfp_", "hvs.", "hvb.", "glc_", "glsa_",
		"sntrys_", "sntryu_", "PMAK-", "NRAK-", "pul-", "rubygems_", "tskey-", "dp.pt.", "dp.st.", "pscale_tkn_", "pscale_pw_",
		"xkeysib-", "ATATT", "ATBB", "AKCp", "fo1_", "ops_ey", "sk.ey", "CFPAT-", "squ_", "sqp_", "bkua_",
	}},
	{30, []string{"SG.", "dapi", "key-", "secret_", "re_", "EAA", "1//0"}},
}

// vendorKeys finds the words that begin with a known prefix and go on like a key.
func vendorKeys(text string) (found []span) {
	for i := 0; i < len(text); i++ {
		// A key starts a word, though the word may follow an escaped line break.
		if !isAlnum(text[i]) || i > 0 && isAlnum(text[i-1]) && (i < 2 || text[i-2] != '\\') {
			continue
		}
		if end := vendorKey(text, i); end > i {
			found = append(found, span{i, end})
			i = end
		}
	}
	return found
}

// vendorKey returns the end of the key that starts at i, or i.
func vendorKey(text string, i int) int {
	// No key begins with a long run of small letters or is a short word, which rules out most prose.
	if word := skip(text, i, isLower); word-i > 8 && !strings.HasPrefix(text[i:], "dapi") || word < len(text) && text[word] == ' ' && word-i < 9 {
		return i
	}
	for _, group := range vendorPrefixes {
		for _, prefix := range group.prefixes {
			if text[i] != prefix[0] || !strings.HasPrefix(text[i:], prefix) {
				continue
			}
			start, dotted := i+len(prefix), strings.Contains(prefix, ".")
			end := skip(text, start, func(c byte) bool { return isWord(c) || c == '=' || dotted && c == '.' })
			body := strings.TrimRight(text[start:end], ".")
			if len(body) >= group.least && !placeholder(body) && (group.least < 16 && len(body) >= 16 || keyLike(body, group.least)) {
				return start + len(body)
			}
		}
	}
	return i
}

// keyLike tells the rest of a key from the rest of a name such as npm_config_registry.
func keyLike(body string, least int) bool {
	for part := range strings.FieldsFuncSeq(body, func(r rune) bool { return strings.ContainsRune("_-.", r) }) {
		if len(part) >= min(least, 12) && (has(part, isDigit) || has(part, isUpper) || len(part) >= 24) {
			return true
		}
	}
	return false
}
