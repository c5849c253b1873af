// The shapes that the page reads. GET /v1/openapi.json describes them in full.

/**
 * @typedef {object} Memory A record. Its tags and links are JSON arrays in a string.
 * @property {number} id
 * @property {string} uid
 * @property {string} ts
 * @property {string} project
 * @property {string} space
 * @property {string} author
 * @property {string} type
 * @property {string} status
 * @property {string} summary
 * @property {string | null} detail
 * @property {string} tags
 * @property {string} links
 * @property {string | null} source
 * @property {string | null} origin_agent
 * @property {boolean} [pinned]
 * @property {boolean} [pending]
 * @property {string} [topic]
 * @property {string} [expires]
 * @property {string} [reason]
 * @property {string} [superseded_by]
 * @property {string[]} [evidence]
 * @property {string[]} [paths]
 * @property {string} [branch]
 * @property {string} [code]
 * @property {string} [code_note]
 */

/** @typedef {{op: string, ts: string, author: string, device: string}} Signed */
/** @typedef {Signed & {changed: string[], lost: boolean, held?: string, status: string, summary: string, detail: string, reason?: string}} Version */
/** @typedef {{source: string, role: string, kind: string, ts: string, outside: boolean, content: string}} LogEvent */
/** @typedef {{verified: boolean, reason?: string, citations: {uid: string, event: LogEvent | null, quote: string, supports: boolean}[]}} Evidence */
/** @typedef {{relation: string, incoming: boolean, record: Memory}} Edge */
/** @typedef {{record: Memory, history: Version[], evidence: Evidence, edges: Edge[], conflicted: boolean, version: string, checkout?: {folder: string, branch: string, files: string[]}}} Dossier */
/** @typedef {{record: Memory, masked: number, repeated?: boolean}} Written */
/** @typedef {Memory & {version: string, by: string[], destination: string, private?: boolean, shares?: boolean, current?: Memory, changed?: string[], replaces?: Memory[]}} Proposal */
/** @typedef {{id: string, project: string, source: string, summary: string, detail: string, expires: string}} Action */
/** @typedef {{field: string, value: string, text: string, in_use: boolean}} SideField */
/** @typedef {Signed & {fields: SideField[], in_use: boolean}} Side */
/** @typedef {Memory & {version: string, sides: Side[], successors?: Memory[]}} Conflict */
/** @typedef {{kind: string, cause: string, note: string, records: Memory[], remedies: {id: string, does: string}[]}} Finding */
/** @typedef {{uid: string, space: string, project: string, type: string, status: string, summary: string, forgotten_at: string, forgotten_by: string, device?: string, kept_until: string}} Binned */
/** @typedef {{receipt: string, project: string, date: string, source: string, session: string, quotes: {by: string, text: string}[]}} Passage */
/** @typedef {{said: string, reason: string, record: Memory}} Given */
/** @typedef {{ts: string, project: string, agent: string, subagent?: boolean, session: string, when: string, prompt?: string, turn?: string, files?: string[], records: Given[], passages: Passage[], erased: number}} Telling */
/** @typedef {{uid: string, role: string, ts: string, text: string, passage?: string, settled?: string[]}} Turn */
/** @typedef {{id: string, project: string, agent: string, title: string, last: string, turns: number, version: string, match?: Turn}} Conversation */
/** @typedef {{conversation: Conversation, turns: Turn[], earlier?: string, later?: string}} Transcript */
/** @typedef {{project: string, status: string, type: string, author: string, count: number}} Count */
/** @typedef {{project: string, me: Record<string, string>, types: string[], counts: Count[], folders: Record<string, string>, inbox: number, conflicts: number}} Overview */
/** @typedef {{uid: string, type: string, summary: string, shown: boolean, cost: number, reason: string}} Choice */
/** @typedef {{text: string, chars: number, budget: number, left_out: number, choices: Choice[]}} PackPart */
/** @typedef {{project: string, text: string, start: PackPart, prompt: PackPart, files?: PackPart}} Pack */
/** @typedef {{name: string, kind: string, device_id?: string, last_sync: string | null, in_sync: boolean, via_mailbox?: boolean, route?: string, error?: string, note?: string}} Peer */
/** @typedef {{name: string, entries: number, digest: string, in_sync: boolean, unapplied: number, set_aside: number, trouble?: string, peers: Peer[]}} Space */
/** @typedef {{device: string, paired: boolean, in_sync: boolean, why: string[], problems: string[], spaces: Space[]}} Status */

/**
 * @typedef {object} View One of the page's screens.
 * @property {HTMLElement} el
 * @property {(cause: number) => Promise<void>} refresh Called whenever the address or the memory changes, and every few seconds.
 * @property {boolean} [costly] It is not refreshed just because time has passed.
 * @property {Record<string, () => void>} [keys] By KeyboardEvent.key, outside text fields.
 */

export const GLOBAL = "__global__";
