-- CreateTable
CREATE TABLE "ProvisionalCall" (
    "claimId" TEXT NOT NULL PRIMARY KEY,
    "provider" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "tier" TEXT NOT NULL,
    "calledAt" DATETIME NOT NULL,
    "usage" TEXT NOT NULL,
    "isUsageEstimated" BOOLEAN NOT NULL,
    "providerRequestId" TEXT NOT NULL,
    "artifactReference" TEXT NOT NULL,
    "dueAt" DATETIME
);

-- CreateIndex
CREATE INDEX "ProvisionalCall_provider_model_tier_calledAt_idx" ON "ProvisionalCall"("provider", "model", "tier", "calledAt");

-- CreateIndex
CREATE INDEX "ProvisionalCall_calledAt_idx" ON "ProvisionalCall"("calledAt");

-- CreateIndex
CREATE INDEX "ProvisionalCall_dueAt_idx" ON "ProvisionalCall"("dueAt") WHERE "dueAt" IS NOT NULL;
