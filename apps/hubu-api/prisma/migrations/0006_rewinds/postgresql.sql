-- AlterTable
ALTER TABLE "Balance" ADD COLUMN     "carriedUnits" BIGINT NOT NULL DEFAULT 0,
ADD COLUMN     "rewoundUnits" BIGINT;

-- AlterTable
ALTER TABLE "MonthClosing" DROP COLUMN "after";

-- CreateTable
CREATE TABLE "Rewind" (
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "postingCount" BIGINT NOT NULL,
    "leftAt" TIMESTAMP(3) NOT NULL,
    "resumedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Rewind_pkey" PRIMARY KEY ("ownerId","sequence")
);

-- These sums now keep sandbox and mock spend apart. They are derived, and are made again.
DELETE FROM "LedgerRollup";
