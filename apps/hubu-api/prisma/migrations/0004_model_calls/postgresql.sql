-- AlterTable
ALTER TABLE "Balance" ADD COLUMN     "doubtClaimId" TEXT,
ADD COLUMN     "doubtUnits" BIGINT NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "Authorization" ADD COLUMN     "provisionalPrice" BOOLEAN;

-- CreateTable
CREATE TABLE "ProvisionalPrice" (
    "ownerId" TEXT NOT NULL,
    "scopeDocumentId" TEXT NOT NULL,
    "firstDay" INTEGER NOT NULL,
    "lastChargedAt" TIMESTAMP(3) NOT NULL,
    "pricedAt" TIMESTAMP(3),

    CONSTRAINT "ProvisionalPrice_pkey" PRIMARY KEY ("ownerId","scopeDocumentId")
);

-- CreateIndex
CREATE INDEX "ProvisionalPrice_ownerId_firstDay_idx" ON "ProvisionalPrice"("ownerId", "firstDay");
