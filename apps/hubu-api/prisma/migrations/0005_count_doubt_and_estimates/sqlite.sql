-- Holds that were already in doubt.
UPDATE "Balance" SET "doubtUnits" = (
  SELECT COALESCE(SUM("amountUnits" + "excessUnits"), 0) FROM "Authorization"
  WHERE "Authorization"."ownerId" = "Balance"."ownerId" AND "state" = 'reconciliation_required'
    AND instr(' ' || "balanceIds" || ' ', ' ' || "Balance"."id" || ' ') > 0
) WHERE "openHolds" > 0;

-- These sums now count estimates too. They are derived from the ledger, and are made again.
DELETE FROM "LedgerRollup";
DELETE FROM "SpendCheckpoint";
