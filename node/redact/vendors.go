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
		"xkeysib-", "ATATT3", "ATBB", "AKCp", "fo1_", "ops_ey", "sk.ey", "CFPAT-", "squ_", "sqp_", "bkua_",
	}},
	{30, []string{"SG.", "dapi", "key-", "secret_", "re_", "EAA", "1//0", "engrim040g", "engrim0410", "engrim041g"}},
}

func vendorCues() (all []cue) {
	for _, group := range vendorPrefixes {
		for _, prefix := range group.prefixes {
			all = append(all, cue{lowerASCII(prefix), func(s *scan, at int) int { return s.vendorKey(at, prefix, group.least) }})
		}
	}
	return all
}

// vendorKey masks the word at at if it begins with prefix and goes on like a key.
func (s *scan) vendorKey(at int, prefix string, least int) int {
	// A key starts a word, though the word may follow an escaped line break or a URL's escape.
	if isAlnum(byteAt(s.text, at-1)) && byteAt(s.text, at-2) != '\\' && byteAt(s.text, at-3) != '%' || !strings.HasPrefix(s.text[at:], prefix) {
		return at
	}
	start, dotted := at+len(prefix), strings.Contains(prefix, ".")
	end := skip(s.text, start, func(c byte) bool { return isWord(c) || c == '=' || dotted && c == '.' })
	body := strings.TrimRight(s.text[start:end], ".")
	if len(body) >= least && !placeholder(body, body) && (least < 16 && len(body) >= 16 || keyLike(body, least)) {
		s.mask(span{at, start + len(body)})
	}
	return end
}

// keyLike tells the rest of a key from the rest of a name such as npm_config_registry.
func keyLike(body string, least int) bool {
	for part := range strings.FieldsFuncSeq(body, func(r rune) bool { return strings.ContainsRune("_-.", r) }) {
		if len(part) >= min(least, 12) && (has(part, isDigit) || has(part, isUpper) || len(part) >= 24) && (least < 16 || !wordy(part)) {
			return true
		}
	}
	return false
}
