-- AlterTable
ALTER TABLE "Webhook" ADD COLUMN "disabledAt" DATETIME;
ALTER TABLE "Webhook" ADD COLUMN "pausedUntil" DATETIME;
