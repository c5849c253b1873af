-- Version 1 took back the entries that a removal had left out, once their signer was let in again.
UPDATE rosters SET reviewing = 1 WHERE role = 'current';
