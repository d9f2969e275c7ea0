-- CreateTable
CREATE TABLE "Rewind" (
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "postingCount" BIGINT NOT NULL,
    "leftAt" DATETIME NOT NULL,
    "resumedAt" DATETIME NOT NULL,

    PRIMARY KEY ("ownerId", "sequence")
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Balance" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "budgetId" TEXT NOT NULL,
    "period" INTEGER NOT NULL,
    "baseUnits" BIGINT NOT NULL,
    "topUpUnits" BIGINT NOT NULL,
    "carriedUnits" BIGINT NOT NULL DEFAULT 0,
    "rewoundUnits" BIGINT,
    "consumedUnits" BIGINT NOT NULL,
    "frozenUnits" BIGINT NOT NULL,
    "openHolds" INTEGER NOT NULL,
    "doubtUnits" BIGINT NOT NULL DEFAULT 0,
    "doubtClaimId" TEXT,
    "refusedAtUnits" BIGINT
);
INSERT INTO "new_Balance" ("baseUnits", "budgetId", "consumedUnits", "doubtClaimId", "doubtUnits", "frozenUnits", "id", "openHolds", "ownerId", "period", "refusedAtUnits", "topUpUnits") SELECT "baseUnits", "budgetId", "consumedUnits", "doubtClaimId", "doubtUnits", "frozenUnits", "id", "openHolds", "ownerId", "period", "refusedAtUnits", "topUpUnits" FROM "Balance";
DROP TABLE "Balance";
ALTER TABLE "new_Balance" RENAME TO "Balance";
CREATE INDEX "Balance_budgetId_period_idx" ON "Balance"("budgetId", "period");
CREATE TABLE "new_MonthClosing" (
    "ownerId" TEXT NOT NULL,
    "month" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "through" BIGINT NOT NULL,
    "invoices" TEXT NOT NULL,
    "closedAt" DATETIME NOT NULL,
    "closedBy" TEXT NOT NULL,
    "reopenedAt" DATETIME,

    PRIMARY KEY ("ownerId", "month")
);
INSERT INTO "new_MonthClosing" ("closedAt", "closedBy", "invoices", "month", "ownerId", "reopenedAt", "through", "timeZone") SELECT "closedAt", "closedBy", "invoices", "month", "ownerId", "reopenedAt", "through", "timeZone" FROM "MonthClosing";
DROP TABLE "MonthClosing";
ALTER TABLE "new_MonthClosing" RENAME TO "MonthClosing";
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- These sums now keep sandbox and mock spend apart. They are derived, and are made again.
DELETE FROM "LedgerRollup";
