-- AlterTable
ALTER TABLE "Authorization" ADD COLUMN "provisionalPrice" BOOLEAN;

-- CreateTable
CREATE TABLE "ProvisionalPrice" (
    "ownerId" TEXT NOT NULL,
    "scopeDocumentId" TEXT NOT NULL,
    "firstDay" INTEGER NOT NULL,
    "lastChargedAt" DATETIME NOT NULL,
    "pricedAt" DATETIME,

    PRIMARY KEY ("ownerId", "scopeDocumentId")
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
    "consumedUnits" BIGINT NOT NULL,
    "frozenUnits" BIGINT NOT NULL,
    "openHolds" INTEGER NOT NULL,
    "doubtUnits" BIGINT NOT NULL DEFAULT 0,
    "doubtClaimId" TEXT,
    "refusedAtUnits" BIGINT
);
INSERT INTO "new_Balance" ("baseUnits", "budgetId", "consumedUnits", "frozenUnits", "id", "openHolds", "ownerId", "period", "refusedAtUnits", "topUpUnits") SELECT "baseUnits", "budgetId", "consumedUnits", "frozenUnits", "id", "openHolds", "ownerId", "period", "refusedAtUnits", "topUpUnits" FROM "Balance";
DROP TABLE "Balance";
ALTER TABLE "new_Balance" RENAME TO "Balance";
CREATE INDEX "Balance_budgetId_period_idx" ON "Balance"("budgetId", "period");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "ProvisionalPrice_ownerId_firstDay_idx" ON "ProvisionalPrice"("ownerId", "firstDay");
