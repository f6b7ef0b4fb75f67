-- Adds mtsig's scores and confidence intervals to run_cards.
-- Safe to run twice. Existing rows keep their values, and have NULL in the new columns.
ALTER TABLE run_cards
    ADD COLUMN IF NOT EXISTS comet_score FLOAT8,
    ADD COLUMN IF NOT EXISTS corpus_bleu FLOAT8,           -- 0 to 100
    ADD COLUMN IF NOT EXISTS chrf_ci_lower FLOAT8,         -- 0 to 100
    ADD COLUMN IF NOT EXISTS chrf_ci_upper FLOAT8,
    ADD COLUMN IF NOT EXISTS exact_match_ci_lower FLOAT8,  -- 0 to 1
    ADD COLUMN IF NOT EXISTS exact_match_ci_upper FLOAT8;
