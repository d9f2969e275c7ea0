-- Outcomes that Hubu refused, after an executor credential was replaced, were given up. Every
-- attempt in doubt owes its outcome again, since Hubu takes one twice as it does once.
UPDATE "Attempt" SET
  "owed" = CAST(CASE
    WHEN "failureMessage" LIKE 'Hubu refused to settle%' THEN 'settle'
    WHEN "failureMessage" LIKE 'Hubu refused to release%' THEN 'release'
    ELSE 'report'
  END AS "Owed"),
  "driverId" = 'nobody'
WHERE "status" = 'reconciliation_required' AND "owed" IS NULL AND "claimId" IS NOT NULL;
