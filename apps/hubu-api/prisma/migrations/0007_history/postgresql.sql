-- CreateTable
CREATE TABLE "History" (
    "id" TEXT NOT NULL,
    "origin" TEXT NOT NULL,
    "generation" BIGINT NOT NULL,
    "ledgerMark" TEXT,

    CONSTRAINT "History_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Run" (
    "id" TEXT NOT NULL,
    "commits" BIGINT NOT NULL,
    "changedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);
