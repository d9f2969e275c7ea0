-- CreateTable
CREATE TABLE "ClockReading" (
    "id" TEXT NOT NULL,
    "trustedAt" TIMESTAMP(3) NOT NULL,
    "doubtedAt" TIMESTAMP(3),

    CONSTRAINT "ClockReading_pkey" PRIMARY KEY ("id")
);
